"""Kernel logistic and softmax regression by Newton's method and conjugate gradients.

The objective is Σ loss(scores) + (λ/2)·αᵀKα with scores = Kα, and λ = `ridge`. The kernel is never
inverted. The solver stops on the duality gap of Theorem 2.5 or (4.2), which equals
(λ/2)·eᵀKe for e = residuals/λ - α.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from unseen.arrays import Floats, tally
from unseen.errors import ConvergenceError
from unseen.symbols.gram import Gram
from unseen.symbols.losses import Curvature, Loss

_log = logging.getLogger(__name__)
_TOLERANCE = 1e-8  # on the distance from the optimum in the kernel's norm
_SETTLED_SCORES = 1e-7
_MOST_NEWTON_STEPS = 200
_MOST_CG_STEPS = 3000
_PRECONDITIONER_SIZE = 400


@dataclass(frozen=True)
class Fit:
    """The coefficients α, the scores Kα, the objective there, and the duality gap."""

    coefficients: Floats
    scores: Floats
    objective: float
    gap: float


def objective(weights: Floats, ridge: float, coefficients: Floats, scores: Floats) -> float:
    """The regularized loss. `weights[i, c]` is the share of the data in row i with class c."""
    loss = Loss(weights.shape[1]).values(scores, weights).sum()
    return float(loss + ridge / 2 * np.vdot(coefficients, scores))


def fit_logistic(gram: Gram, weights: Floats, ridge: float) -> Fit:
    """Minimize `objective` using only products with the Gram matrix."""
    loss = Loss(weights.shape[1])
    factor = _leading_factor(gram.blocks, max(1, _PRECONDITIONER_SIZE // loss.columns))

    def newton_step(error: Floats, error_scores: Floats, curvature: Curvature) -> Floats:
        # (I + RRᵀK)⁻¹ e = e - R (I + RᵀKR)⁻¹ RᵀKe, and the matrix in the middle is symmetric.
        stiffness = curvature.traces @ (np.diag(gram.blocks)[gram.groups] + gram.excess)
        distance = np.sqrt(max(float(np.vdot(error, error_scores)), 0))
        solution = _conjugate_gradients(
            lambda z: z + curvature.root_transposed(gram.dot(curvature.root(z))),
            _preconditioner(gram, factor, curvature),
            curvature.root_transposed(error_scores),
            # A residual r leaves an error Rr, whose norm is at most ‖r‖·√stiffness.
            tolerance=0.05 * distance / np.sqrt(1 + stiffness),
        )
        return error - curvature.root(solution)

    return minimize(gram.dot, newton_step, weights, ridge)


def minimize(
    dot: Callable[[Floats], Floats],
    newton_step: Callable[[Floats, Floats, Curvature], Floats],
    weights: Floats,
    ridge: float,
) -> Fit:
    """Damped Newton steps. `newton_step(e, Ke, W)` solves (I + WK) step = e."""
    loss = Loss(weights.shape[1])
    scale = weights.sum(axis=1) / ridge
    coefficients = np.zeros((len(weights), loss.columns))
    scores = np.zeros_like(coefficients)
    value, moved, gap = objective(weights, ridge, coefficients, scores), np.inf, np.inf
    for number in range(_MOST_NEWTON_STEPS):
        if len(weights) > 10_000:
            _log.info("Fitting the classifier: step %d", number + 1)
        probabilities = loss.probabilities(scores)
        error = loss.residuals(probabilities, weights) / ridge - coefficients
        error_scores = dot(error)
        gap = ridge / 2 * max(float(np.vdot(error, error_scores)), 0)
        # At a tiny ridge, rounding keeps the gap from falling after the scores have settled.
        if gap <= ridge / 2 * _TOLERANCE**2 or moved <= max(_SETTLED_SCORES, 1e-14 / ridge):
            return Fit(coefficients, scores, value, gap)
        step = newton_step(error, error_scores, Curvature(probabilities, scale))
        step_scores = dot(step)
        moved = np.abs(step_scores).max()
        length = 1.0
        # The curvature barely changes over a short step, which therefore needs no search.
        while length * moved > 0.1:
            trial = coefficients + length * step, scores + length * step_scores
            if objective(weights, ridge, *trial) < value:
                break
            length /= 2
        coefficients, scores = coefficients + length * step, scores + length * step_scores
        value = objective(weights, ridge, coefficients, scores)
    raise ConvergenceError(
        f"The duality gap is still {gap:.1e} after {_MOST_NEWTON_STEPS} Newton steps at ridge "
        f"{ridge:g}. Raise the ridge."
    )


def _leading_factor(blocks: Floats, most: int) -> Floats:
    """U with at most `most` columns and U Uᵀ close to `blocks`."""
    size = len(blocks)
    if size <= 2 * most:
        values, vectors = linalg.eigh(blocks)
        return vectors[:, -most:] * np.sqrt(np.maximum(values[-most:], 0))
    span = np.linalg.qr(blocks @ blocks[:, np.linspace(0, size - 1, most).astype(int)])[0]
    return span @ _leading_factor(span.T @ blocks @ span, most)


def _preconditioner(gram: Gram, factor: Floats, curvature: Curvature) -> Callable[[Floats], Floats]:
    """The inverse of I + RᵀKR with K cut to its block part and diagonal, by Woodbury's identity."""
    rows = np.arange(len(gram.groups))
    damping = 1 / (1 + curvature.traces * gram.excess)
    members = tally(gram.groups, rows, (len(factor), len(rows)), damping)
    hessians = curvature.sums(members)
    columns, size = hessians.shape[1], hessians.shape[1] * factor.shape[1]
    inner = np.tensordot(factor, factor[:, None, :, None] * hessians[:, :, None, :], (0, 0))
    cholesky = linalg.cho_factor(np.eye(size) + inner.reshape(size, size))

    def apply(vectors: Floats) -> Floats:
        reduced = factor.T @ (members @ curvature.root(vectors))
        solved = linalg.cho_solve(cholesky, reduced.ravel(), check_finite=False)
        correction = (factor @ solved.reshape(-1, columns))[gram.groups]
        return damping[:, None] * (vectors - curvature.root_transposed(correction))

    return apply


def _conjugate_gradients(
    product: Callable[[Floats], Floats],
    precondition: Callable[[Floats], Floats],
    target: Floats,
    tolerance: float,
) -> Floats:
    def operator(function: Callable[[Floats], Floats]) -> LinearOperator:
        shape = (target.size, target.size)
        return LinearOperator(
            shape, lambda z: function(z.reshape(target.shape)).ravel(), dtype=float
        )

    solution, _ = cg(
        operator(product),
        target.ravel(),
        rtol=1e-15,
        atol=tolerance,
        maxiter=_MOST_CG_STEPS,
        M=operator(precondition),
    )
    return solution.reshape(target.shape)
