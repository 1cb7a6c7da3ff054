"""Slow reference code for `gram` and `logistic`, which forms every entry of the Gram matrix."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from unseen.arrays import Floats, Ints
from unseen.errors import LimitError
from unseen.frozen.fitting.losses import Loss
from unseen.frozen.kernels.placements import Placements
from unseen.frozen.kernels.tables import Table
from unseen.names.templates import TemplatedRows

MAX_UNKNOWNS = 12_000


def check_size(rows: int, classes: int) -> None:
    """Refuse a problem whose Newton system would not fit in memory."""
    if rows * Loss(classes).columns > MAX_UNKNOWNS:
        raise LimitError(
            f"The dense solver takes at most {MAX_UNKNOWNS // Loss(classes).columns:,} distinct "
            f'rows with {classes} classes, and there are {rows:,}. Use solver="linear".'
        )


def dense_gram(
    rows: TemplatedRows,
    others: TemplatedRows,
    placements: tuple[Placements, Placements],
    tables: Sequence[Table],
) -> Floats:
    """The kernel matrix between `rows` and `others`, from the kernel's tables.

    Each entry is Σ c_ab(M) over the matchings M of shared symbols. Both sets of rows must use the
    same numbers for their symbols.
    """
    matrix = tables[0][np.ix_(rows.template_ids, others.template_ids)]
    for order, table in enumerate(tables[1:], start=1):
        for slots in combinations(range(int(rows.widths.max())), order):
            at, symbols, placed = _holding(rows, slots, placements[0])
            for other_slots in permutations(range(int(others.widths.max())), order):
                other_at, other_symbols, other_placed = _holding(others, other_slots, placements[1])
                i, j = np.nonzero((symbols[:, None] == other_symbols[None]).all(axis=2))
                matrix[at[i], other_at[j]] += table[placed[i], other_placed[j]]
    return matrix


def _holding(
    rows: TemplatedRows, slots: tuple[int, ...], placements: Placements
) -> tuple[Ints, Ints, Ints]:
    """The rows that have these slots, the symbols in them, and the placement that they make."""
    at = np.flatnonzero(rows.widths > max(slots))
    placed = placements.find(rows.template_ids[at], np.tile(slots, (len(at), 1)))
    return at, rows.fillers[rows.starts[at, None] + slots], placed
