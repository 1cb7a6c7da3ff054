"""Array types, and the index arithmetic that the linear-time paths share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Sparse = Any  # a SciPy sparse array

# The elements of a temporary array that is worked through in pieces: 32 MB of floats.
PIECE = 1 << 22


def offsets(lengths: Ints) -> Ints:
    """Where each of a series of runs starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def runs(starts: Ints, lengths: Ints) -> Ints:
    """The ranges [start, start + length), one after another."""
    bounds = offsets(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)


def pieces(count: int, elements_each: int) -> Iterator[slice]:
    """Slices over `count` items that keep a temporary array within `PIECE` elements."""
    step = max(1, PIECE // max(1, elements_each))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def rank(values: Ints) -> tuple[Ints, int]:
    """Number the distinct values from 0, in order. Also gives how many there are."""
    if len(values) and values.min() >= 0 and values.max() < 4 * len(values):
        numbers = np.cumsum(np.bincount(values) > 0)
        return numbers[values] - 1, int(numbers[-1])
    distinct, inverse = np.unique(values, return_inverse=True)
    return inverse, len(distinct)


def group_sizes(groups: Ints) -> Ints:
    """For each element, how many have its value."""
    numbers, _ = rank(groups)
    return np.bincount(numbers)[numbers]


def rank_runs(groups: Ints, starts: Ints, items: Ints) -> tuple[Ints, Ints]:
    """Number the distinct pairs of a group and a run of items, for runs of any length.

    Returns each run's number, and one run with each number.
    """
    lengths = np.diff(starts)
    base = int(items.max(initial=0)) + 1
    numbers, used = rank(groups)
    active = np.arange(len(groups))
    for place in range(int(lengths.max(initial=0))):
        active = active[lengths[active] > place]
        refined, count = rank(numbers[active] * base + items[starts[active] + place])
        numbers[active] = used + refined
        used += count
    numbers, count = rank(numbers)
    examples = np.empty(count, np.int64)
    examples[numbers[::-1]] = np.arange(len(numbers))[::-1]
    return numbers, examples


def tally(rows: Ints, columns: Ints, shape: tuple[int, int], weights: Any = 1.0) -> Sparse:
    """A sparse matrix with the sum of the weights at each (row, column)."""
    return sparse.csr_array((np.broadcast_to(weights, rows.shape), (rows, columns)), shape, float)


def cooccurrence(left: Sparse, right: Sparse) -> Floats:
    """`left.T @ right` as a dense matrix. Rows with many entries go through BLAS."""
    pairs = np.diff(left.indptr).astype(float) * np.diff(right.indptr)
    full = pairs * 200 > left.shape[1] * right.shape[1]
    product = (left[~full].T @ right[~full]).toarray()
    left, right = left[full], right[full]
    for piece in pieces(left.shape[0], left.shape[1] + right.shape[1]):
        product += left[piece].toarray().T @ right[piece].toarray()
    return product


def distinct_counts(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes in order, and how often each stands. Small codes need no sorting."""
    if codes.max(initial=0) > max(len(codes), 1 << 16):
        return np.unique(codes, return_counts=True)
    every = np.bincount(codes)
    return np.flatnonzero(every), every[every > 0]
