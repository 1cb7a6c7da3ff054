"""Checks on the probabilities that users give, and stationary laws."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from unseen.arrays import Bools, Floats, Ints, Sparse
from unseen.errors import InputError

_SUM_TOLERANCE = 1e-5


def checked_rows(name: str, given: ArrayLike) -> Floats:
    """A table whose rows are laws. Rows are counted from 0, as tokens are."""
    rows = _numbers(
        name, given, 2, "a list of rows of one length, such as [[0.9, 0.1], [0.1, 0.9]]"
    )
    totals = rows.sum(axis=1)
    if len(wrong := np.flatnonzero(abs(totals - 1) > _SUM_TOLERANCE)):
        transposed = np.allclose(rows.sum(axis=0), 1)
        raise InputError(
            f"Row {wrong[0]} of `{name}` (counting from 0) sums to {totals[wrong[0]]:.7g}, not 1. "
            + ("Its columns sum to 1: transpose it." if transposed else "Make it sum to 1.")
        )
    return rows / totals[:, None]


def checked_law(name: str, given: ArrayLike, size: int | None = None) -> Floats:
    """One law, over `size` outcomes if that is given."""
    law = _numbers(name, given, 1, "a list of probabilities, such as [0.5, 0.5]")
    if size not in (None, len(law)):
        raise InputError(f"`{name}` has {len(law)} entries. Give it {size}.")
    if abs(law.sum() - 1) > _SUM_TOLERANCE:
        raise InputError(f"`{name}` sums to {law.sum():.7g}, not 1. Make it sum to 1.")
    return law / law.sum()


def check_vocabulary(name: str, size: int) -> None:
    """Refuse a law with nothing to predict."""
    if size < 2:
        raise InputError(f"`{name}` has only one token. Give it two or more.")


def _numbers(name: str, given: ArrayLike, dimensions: int, shape: str) -> Floats:
    try:
        numbers = np.array(given, float)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.ndim != dimensions or not numbers.size:
        raise InputError(f"`{name}` has the wrong shape. Make it {shape}.")
    if len(wrong := numbers[~((numbers >= 0) & (numbers <= 1 + _SUM_TOLERANCE))]):
        raise InputError(
            f"`{name}` holds {wrong[0]:g}, which is no probability. Use numbers from 0 to 1 that "
            "sum to 1."
        )
    return numbers


def step_matrix(laws: Floats, successors: Ints) -> Sparse:
    """The chance of moving from each state of an automaton to each other."""
    states, tokens = np.nonzero(laws)
    shape = (len(laws), len(laws))
    return sparse.csr_array((laws[states, tokens], (states, successors[states, tokens])), shape)


def recurrent_states(step: Sparse) -> Bools:
    """The states of the one class that the chain never leaves; none if there are several."""
    count, classes = connected_components(step, connection="strong")
    sources, targets = (classes[ends] for ends in step.nonzero())
    closed = np.setdiff1d(np.arange(count), sources[sources != targets])
    return (classes == closed[0]) & (len(closed) == 1)


def stationary_law(step: Sparse, recurrent: Bools) -> Floats:
    """The law that `step` keeps, on its recurrent states."""
    rates = step[recurrent][:, recurrent].toarray()
    # Summing the rates of leaving, where 1 − P[i, i] would cancel, keeps sticky chains accurate.
    np.fill_diagonal(rates, 0)
    leaving = rates.sum(axis=1)
    law = np.zeros(len(recurrent))
    law[recurrent] = 1
    if len(rates) > 1:
        jumps = rates / leaving[:, None] - np.eye(len(rates))
        visits = np.linalg.solve(jumps.T + 1, np.ones(len(rates)))
        law[recurrent] = np.maximum(visits, np.finfo(float).eps ** 2) * (leaving.min() / leaving)
    return law / law.sum()


def reducible() -> InputError:
    """The error for a chain that needs its start spelled out."""
    return InputError(
        "The chain is reducible: some states cannot be reached from others, so no stationary law "
        "covers them all. Set `initial` to the law of its first state."
    )
