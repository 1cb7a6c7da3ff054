"""The statements of Guan and Bradic as functions on arrays. docs/paper.md lists them by number."""

from unseen.stats.tails import kl_upper
from unseen.symbols.certificates.perturbation import (
    Perturbation,
    block_forms,
    compare_scores,
    dual_objective,
    dual_solution,
)
from unseen.symbols.ideal import (
    IdealSolution,
    margin_gains,
    representation_bound,
    ridge_threshold,
    separating_norm,
    solve_ideal,
)
from unseen.symbols.kernel_matrix import kernel_matrix
from unseen.symbols.tasks.certify import certify_rows

__all__ = [
    "IdealSolution",
    "Perturbation",
    "block_forms",
    "certify_rows",
    "compare_scores",
    "dual_objective",
    "dual_solution",
    "kernel_matrix",
    "kl_upper",
    "margin_gains",
    "representation_bound",
    "ridge_threshold",
    "separating_norm",
    "solve_ideal",
]
