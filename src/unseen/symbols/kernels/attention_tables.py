"""The Möbius components of K_attn, as Gram matrices of the features' Hoeffding components."""

import logging
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from unseen.arrays import PIECE, Floats, Ints, offsets, pieces, runs
from unseen.parallel import in_order
from unseen.symbols.kernels.attention_features import TemplateAttention, coordinates
from unseen.symbols.kernels.design import Design
from unseen.symbols.kernels.placements import Placements
from unseen.symbols.kernels.symbol_integrals import symbol_integrals
from unseen.symbols.templates import slot_count

_log = logging.getLogger(__name__)
_HELD = 6 * PIECE  # the elements of one side's features that are held at once
_HELD_BY_A_THREAD, _WORTH_THREADS = PIECE // 2, PIECE // 4
_MOST_WEIGHTS = PIECE // 8


@dataclass(frozen=True)
class Attention:
    """K_attn with its numerical choices. `basis_sizes[j - 1]` is the basis size at order j.

    The template matrix is the cheapest table and the one that margins depend on most, so it may
    have a finer design of its own: `mean_points`. Each part is a valid kernel, and so is their sum.
    """

    sharpness: float
    gamma: float
    points: int
    basis_sizes: tuple[int, ...]
    mean_points: int

    def basis_size(self, order: int) -> int:
        """The number of basis functions for each symbol, at one order."""
        return self.basis_sizes[order - 1] if order else 1

    def components(
        self, left: Placements, right: Placements
    ) -> tuple[list[Floats], Floats, Floats]:
        """The tables c(M) by order, and K_attn(X, X) for the templates on each side."""
        tables, rows, columns = self._integrate(left, right)
        means = rows, columns
        if self.mean_points > self.points:
            bare = replace(left, codes=())
            finer = replace(self, points=self.mean_points, basis_sizes=())
            [tables[0]], *sides = finer._integrate(
                bare, bare if right is left else replace(right, codes=())
            )
            means = sides[0], sides[1]
        return tables, means[0].mean_norms + rows.variances, means[1].mean_norms + columns.variances

    def _integrate(
        self, left: Placements, right: Placements
    ) -> tuple[list[Floats], "_Side", "_Side"]:
        design = Design(self.points)
        numbers: dict[str | int, int] = {}
        rows = _Side(self, left, numbers)
        columns = rows if right is left else _Side(self, right, numbers)
        shapes = [(len(a), len(b)) for a, b in zip(left.owners, right.owners, strict=True)]
        tables, elements = (
            [np.zeros(shape) for shape in shapes],
            max(rows.elements, columns.elements),
        )
        # Large tables are not copied for each thread. They keep BLAS busy on all cores anyway.
        threaded = elements * self.points > _WORTH_THREADS and sum(map(prod, shapes)) <= PIECE
        step = int(np.clip((_HELD_BY_A_THREAD if threaded else _HELD) // elements, 1, 512))

        def integrate(start: int) -> tuple[list[Floats], _Side, _Side]:
            _log.info("Computing the kernel: %d%%", 100 * start / self.points)
            points = slice(start, min(start + step, self.points))
            own_rows = rows.at(design, points)
            own_columns = own_rows if right is left else columns.at(design, points)
            sums = [np.zeros(shape) for shape in shapes] if threaded else tables
            for order, table in enumerate(sums):
                _add_order(table, order, own_rows, own_columns)
            own_rows.release()
            own_columns.release()
            return sums, own_rows, own_columns

        starts = range(0, self.points, step)
        for sums, *sides in in_order(integrate, starts) if threaded else map(integrate, starts):
            for table, part in zip(tables, sums if threaded else (), strict=False):
                table += part
            for side, own in dict(zip((rows, columns), sides, strict=True)).items():
                side.mean_norms += own.mean_norms
                side.variances += own.variances
        for table in tables:
            table /= self.points
        return tables, rows, columns


class _Side:
    """The features of one list of placements, at the design points in hand."""

    def __init__(
        self, attention: Attention, placements: Placements, numbers: dict[str | int, int]
    ) -> None:
        self._attention, self.placements = attention, placements
        templates = placements.templates
        layouts = [coordinates(template) for template in templates]
        # An entry is one coordinate of one template.
        self._groups = np.array([group for layout in layouts for group in layout.values()])
        self._owners = np.repeat(np.arange(len(layouts)), [len(layout) for layout in layouts])
        ids = np.array([numbers.setdefault(c, len(numbers)) for layout in layouts for c in layout])
        by_id = np.argsort(ids, kind="stable")
        present, firsts = np.unique(ids[by_id], return_index=True)
        self.entries = dict(zip(present.tolist(), np.split(by_id, firsts[1:]), strict=True))
        group_counts = np.array([slot_count(template) + 1 for template in templates])
        in_slot = self._groups < group_counts[self._owners] - 1
        self.never_in_a_slot = set(self.entries) - set(ids[in_slot].tolist())
        # By order: where each template's placements start, and each placement's shares.
        self._first = [offsets(np.bincount(o, minlength=len(templates))) for o in placements.owners]
        self._share_rows = [offsets(group_counts[owners]) for owners in placements.owners]
        self.elements = len(ids) + sum(
            int(rows[-1]) * attention.basis_size(order) ** order
            for order, rows in enumerate(self._share_rows)
        )
        # K_attn(X, X) is the squared norm of φ's mean over the symbols, plus its variance.
        self.mean_norms, self.variances = np.zeros((2, len(templates)))
        self._weights = np.empty(0)
        self._shares: list[Floats] = []

    def at(self, design: Design, points: slice) -> "_Side":
        """A copy that holds the features at these points, and their part of the norms."""
        side = copy(self)
        side.mean_norms, side.variances = np.zeros((2, len(self.variances)))
        side._evaluate(design, points)
        return side

    def release(self) -> None:
        self._weights, self._shares = np.empty(0), []

    def _evaluate(self, design: Design, points: slice) -> None:
        attention, count = self._attention, points.stop - points.start
        integrals = symbol_integrals(attention.sharpness, max(attention.basis_sizes, default=1))
        self._shares = [
            np.empty((rows[-1], count, attention.basis_size(order) ** order))
            for order, rows in enumerate(self._share_rows)
        ]
        weights = []
        for index, template in enumerate(self.placements.templates):
            one = TemplateAttention(
                template, attention.sharpness, attention.gamma, design, points, integrals
            )
            weights.append(one.weights)
            self.variances[index] += one.squared_norm() / attention.points
            for order, shares in enumerate(self._shares):
                first, last = self._first[order][index : index + 2]
                if last > first:
                    slots = self.placements.slots[order][first:last]
                    start, stop = self._share_rows[order][[first, last]]
                    values = one.shares(slots, attention.basis_size(order))
                    shares[start:stop] = values.reshape(stop - start, count, -1)
        self._weights = np.concatenate(weights)
        means = (
            self._weights * self._shares[0][self._share_rows[0][self._owners] + self._groups, :, 0]
        )
        mean_norms = np.bincount(self._owners, np.sum(means**2, axis=1)) / attention.points
        self.mean_norms += mean_norms
        self.variances -= mean_norms

    def coordinate(self, order: int, number: int) -> tuple[Ints, Floats]:
        """The placements whose template has this coordinate, and their features on it."""
        entries = self.entries[number]
        owners, first = self._owners[entries], self._first[order]
        lengths = first[owners + 1] - first[owners]
        placed, entries = runs(first[owners], lengths), np.repeat(entries, lengths)
        features = self._shares[order][self._share_rows[order][placed] + self._groups[entries]]
        features *= self._weights[entries, :, None]
        return placed, _flat(features)

    def weights_on(self, numbers: list[int]) -> Floats:
        """Point × template × coordinate, with 0 where a template lacks the coordinate."""
        weights = np.zeros((len(self.variances), len(numbers), self.points))
        for index, entries in enumerate(map(self.entries.__getitem__, numbers)):
            weights[self._owners[entries], index] = self._weights[entries]
        return np.ascontiguousarray(weights.transpose(2, 0, 1))

    @property
    def points(self) -> int:
        return self._weights.shape[1]

    def literal_shares(self, order: int) -> Floats:
        """The share of the literals and CLS, for each placement."""
        return self._shares[order][self._share_rows[order][1:] - 1]

    def symbol_coordinates(self, order: int) -> Iterator[Floats]:
        """The features on the coordinates of the shared symbols themselves.

        Such a coordinate counts only once its symbol is shared, so even its mean over that symbol
        belongs to this order.
        """
        for rank, slots in enumerate(self.placements.slots[order].T):
            without = self.placements.part(order, [r for r in range(order) if r != rank])
            yield _flat(self._shares[order][self._share_rows[order][:-1] + slots])
            yield _flat(self._shares[order - 1][self._share_rows[order - 1][without] + slots])


def _flat(features: Floats) -> Floats:
    return features.reshape(len(features), features.shape[1] * features.shape[2])


def _add_order(table: Floats, order: int, rows: _Side, columns: _Side) -> None:
    if not table.size:
        return
    same = rows is columns
    # Common coordinates wait here, to go through BLAS in one wide product.
    lefts = list(rows.symbol_coordinates(order))
    rights = lefts if same else list(columns.symbol_coordinates(order))

    def flush() -> None:
        if lefts:
            wide = np.hstack(lefts) if len(lefts) > 1 else lefts[0]
            table[...] += wide @ (wide if same else np.hstack(rights)).T
        lefts.clear()
        rights.clear()

    held, common = 0, rows.entries.keys() & columns.entries.keys()
    literal = sorted(rows.never_in_a_slot & columns.never_in_a_slot)
    templates = max(len(rows.variances), len(columns.variances))
    if order and literal and templates * (templates + len(literal)) * rows.points <= _MOST_WEIGHTS:
        _add_literals(table, order, rows, columns, literal)
        common -= set(literal)
    for number in sorted(common):
        at_left, left = rows.coordinate(order, number)
        at_right, right = (at_left, left) if same else columns.coordinate(order, number)
        if len(at_left) * len(at_right) * (1 + 500 / left.shape[1]) < table.size:
            for piece in pieces(len(at_left), len(at_right)):
                table[np.ix_(at_left[piece], at_right)] += left[piece] @ right.T
            continue
        lefts.append(_spread(left, at_left, table.shape[0]))
        if not same:
            rights.append(_spread(right, at_right, table.shape[1]))
        held += max(table.shape) * left.shape[1]
        if held > max(PIECE, min(table.size // 4, _HELD)):
            flush()
            held = 0
    flush()


def _add_literals(
    table: Floats, order: int, rows: _Side, columns: _Side, numbers: list[int]
) -> None:
    """Coordinates that no slot holds all multiply one share, so their weights are summed first."""
    overlaps = rows.weights_on(numbers) @ columns.weights_on(numbers).transpose(0, 2, 1)
    ours, theirs = _flat(rows.literal_shares(order)), columns.literal_shares(order)
    overlaps = np.repeat(overlaps.transpose(1, 2, 0), theirs.shape[2], axis=2)
    flat, owners = _flat(theirs), columns.placements.owners[order]
    bounds = offsets(np.bincount(rows.placements.owners[order]))
    for overlap, start, stop in zip(overlaps, bounds, bounds[1:], strict=False):
        if stop > start:
            weighted = overlap[owners]
            weighted *= flat
            table[start:stop] += ours[start:stop] @ weighted.T


def _spread(features: Floats, rows: Ints, count: int) -> Floats:
    if len(rows) == count:
        return features
    full = np.zeros((count, features.shape[1]))
    full[rows] = features
    return full
