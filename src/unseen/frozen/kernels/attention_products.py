"""The inner products of two sides' attention features, summed over the coordinates.

A coordinate's feature is its weight times the attention share of its group. On the coordinates
that two templates both have among their literals, the shares are the same, so the weights can be
multiplied and summed first: once for each pair of templates, not for each pair of placements.
"""

from itertools import pairwise
from math import prod

import numpy as np

from unseen.arrays import PIECE, Floats, Ints, offsets
from unseen.frozen.kernels.attention_sides import SideFeatures, flat

HELD = 4 * PIECE  # the elements of one side's features that are held at once
_MOST_WEIGHTS = PIECE // 8
_MANY_COMMON_LITERALS = 4  # for a pair of templates, on average
_SELDOM_A_SLOT = 0.2  # as a share of the templates


def add_products(table: Floats, order: int, rows: SideFeatures, columns: SideFeatures) -> None:
    """Add the inner products at one order, over the points that the sides hold, to `table`."""
    if not table.size:
        return
    common = sorted(rows.entries.keys() & columns.entries.keys())
    shares = rows.slot_shares, columns.slot_shares
    summed = [c for c in common if max(shares[0][c], shares[1][c]) < _SELDOM_A_SLOT]
    if order and summed and _worth_summing(rows, columns, summed):
        _add_literals(table, order, rows, columns, summed)
        _add_slots(table, order, rows, columns, summed)
        common = sorted(set(common) - set(summed))
    _add_each(table, order, rows, columns, common)


def _add_each(
    table: Floats, order: int, rows: SideFeatures, columns: SideFeatures, numbers: list[int]
) -> None:
    """Add the terms of these coordinates one by one, and those of the symbols' own."""
    same = rows is columns
    # Common coordinates wait here, to go through BLAS in one wide product.
    lefts = list(rows.symbol_coordinates(order))
    rights = lefts if same else list(columns.symbol_coordinates(order))

    def flush() -> None:
        if lefts:
            wide = np.hstack(lefts) if len(lefts) > 1 else lefts[0]
            np.add(table, wide @ (wide if same else np.hstack(rights)).T, out=table)
        lefts.clear()
        rights.clear()

    held = 0
    for number in numbers:
        at_left, left = rows.coordinate(order, number)
        at_right, right = (at_left, left) if same else columns.coordinate(order, number)
        if len(at_left) * len(at_right) * (1 + 500 / left.shape[1]) < table.size:
            table[np.ix_(at_left, at_right)] += left @ right.T
            continue
        lefts.append(_spread(left, at_left, table.shape[0]))
        if not same:
            rights.append(_spread(right, at_right, table.shape[1]))
        held += max(table.shape) * left.shape[1]
        if held > PIECE:
            flush()
            held = 0
    flush()


def _worth_summing(rows: SideFeatures, columns: SideFeatures, numbers: list[int]) -> bool:
    """Whether `_add_literals` is the faster way to add these coordinates.

    It is if their weights are few, or if they fit in memory and many templates share them.
    """
    counts = len(rows), len(columns)
    if max(counts) * (max(counts) + len(numbers)) * rows.points <= _MOST_WEIGHTS:
        return True
    pairs = sum(len(rows.entries[number]) * len(columns.entries[number]) for number in numbers)
    fits = max(counts) * len(numbers) * rows.points <= HELD
    return fits and pairs >= _MANY_COMMON_LITERALS * prod(counts)


def _add_literals(
    table: Floats, order: int, rows: SideFeatures, columns: SideFeatures, numbers: list[int]
) -> None:
    """Add the terms of these coordinates, where neither template has them in a slot."""
    left = rows.literal_weights(numbers)
    right = (left if columns is rows else columns.literal_weights(numbers)).transpose(0, 2, 1)
    ours, theirs = flat(rows.literal_shares(order)), columns.literal_shares(order)
    others, owners = flat(theirs), columns.placements.owners[order]
    bounds = offsets(np.bincount(rows.placements.owners[order]))
    step = max(1, _MOST_WEIGHTS // (right.shape[2] * rows.points))
    for first in range(0, len(bounds) - 1, step):
        overlaps = (left[:, first : first + step] @ right).transpose(1, 2, 0)
        for overlap, (start, stop) in zip(overlaps, pairwise(bounds[first:]), strict=False):
            if stop > start:
                weighted = np.tile(overlap, theirs.shape[1]).take(owners, axis=0)
                weighted *= others
                table[start:stop] += ours[start:stop] @ weighted.T


def _add_slots(
    table: Floats, order: int, rows: SideFeatures, columns: SideFeatures, numbers: list[int]
) -> None:
    """Add the terms that `_add_literals` leaves out, where a template has a slot."""
    _add_slot_rows(table, order, rows, columns, numbers, None)
    # Whole rows are much faster to add to than columns.
    transposed = np.zeros(table.shape[::-1])
    _add_slot_rows(transposed, order, columns, rows, numbers, False)
    table += transposed.T


def _add_slot_rows(
    table: Floats,
    order: int,
    rows: SideFeatures,
    columns: SideFeatures,
    numbers: list[int],
    column_in_slot: bool | None,
) -> None:
    for number in numbers:
        if rows.slot_shares[number]:
            at_left, left = rows.coordinate(order, number, in_slot=True)
            at_right, right = columns.coordinate(order, number, in_slot=column_in_slot)
            table[at_left] += left @ _spread(right, at_right, table.shape[1]).T


def _spread(features: Floats, rows: Ints, count: int) -> Floats:
    if len(rows) == count:
        return features
    full = np.zeros((count, features.shape[1]))
    full[rows] = features
    return full
