"""The Möbius components of K_attn, as Gram matrices of the features' Hoeffding components."""

import logging
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import prod

import numpy as np

from unseen.arrays import PIECE, Floats
from unseen.frozen.kernels.attention_products import HELD, add_products
from unseen.frozen.kernels.attention_sides import AttentionSettings, SideFeatures
from unseen.frozen.kernels.design import DesignPoints
from unseen.frozen.kernels.placements import Placements
from unseen.frozen.kernels.tables import SymmetricTable, Table, as_array
from unseen.parallel import in_order, side_by_side

_log = logging.getLogger(__name__)
_HELD_BY_A_THREAD, _WORTH_THREADS = PIECE // 2, PIECE // 4
_MOST_THREADED_TEMPLATES = 200  # past it, a thread's step is too short for each template's calls
_MOST_POINTS_AT_ONCE = 512
# A table with more slots than this keeps one triangle, in bands of about this height.
_MOST_SLOTS_IN_AN_ARRAY, _BAND_HEIGHT = 3000, 1500
# For each template, the squared norm of φ's mean over the symbols, and then its variance.
_Norms = Floats


class AttentionIntegrator(AttentionSettings):
    """Computes the tables of the attention kernel K_attn, with the given numerical settings."""

    def components(self, left: Placements, right: Placements) -> tuple[list[Table], Floats, Floats]:
        """The tables c(M) by order, and K_attn(X, X) for the templates on each side."""
        finer = None
        if self.mean_points > self.points:  # first, so that its features and the tables never meet
            bare = replace(left, codes=())
            finer = replace(self, points=self.mean_points, basis_sizes=())._integrate(
                bare, bare if right is left else replace(right, codes=())
            )
        if right is left and left.order and len(left.codes[0]) > _MOST_SLOTS_IN_AN_ARRAY:
            tables, row_norms, column_norms = self._integrate_in_bands(left)
        else:
            tables, row_norms, column_norms = self._integrate(left, right)
        if finer:
            tables[0], row_norms[0], column_norms[0] = finer[0][0], finer[1][0], finer[2][0]
        return tables, row_norms.sum(axis=0), column_norms.sum(axis=0)

    def _integrate(self, left: Placements, right: Placements) -> tuple[list[Table], _Norms, _Norms]:
        """Fill plain arrays. If they are small, each thread takes some of the points."""
        design = DesignPoints(self.points)
        numbers: dict[str | int, int] = {}
        rows = SideFeatures(self, left, numbers)
        columns = rows if right is left else SideFeatures(self, right, numbers)
        shapes = [(len(a), len(b)) for a, b in zip(left.owners, right.owners, strict=True)]
        tables = [np.zeros(shape) for shape in shapes]
        elements = max(rows.elements, columns.elements)
        # Large tables are not copied for each thread. They keep BLAS busy on all cores anyway.
        threaded = (
            elements * self.points > _WORTH_THREADS
            and sum(map(prod, shapes)) <= PIECE
            and max(shapes[0]) <= _MOST_THREADED_TEMPLATES
        )

        def integrate(points: slice) -> tuple[list[Floats], _Norms, _Norms]:
            self._report(points)
            own_rows = rows.at(design, points)
            own_columns = own_rows if right is left else columns.at(design, points)
            sums = [np.zeros(shape) for shape in shapes] if threaded else tables
            for order, table in enumerate(sums):
                add_products(table, order, own_rows, own_columns)
            return sums, own_rows.norms, own_columns.norms

        steps = self._steps((_HELD_BY_A_THREAD if threaded else HELD) // elements)
        row_norms, column_norms = np.zeros_like(rows.norms), np.zeros_like(columns.norms)
        for sums, *norms in in_order(integrate, steps) if threaded else map(integrate, steps):
            for table, part in zip(tables, sums if threaded else (), strict=False):
                table += part
            row_norms += norms[0]
            column_norms += norms[1]
        return list(tables), row_norms, column_norms

    def _integrate_in_bands(self, placements: Placements) -> tuple[list[Table], _Norms, _Norms]:
        """Fill one triangle of symmetric tables. Each thread takes a pair of bands at a time."""
        design = DesignPoints(self.points)
        numbers: dict[str | int, int] = {}
        starts = placements.owners[1][_BAND_HEIGHT::_BAND_HEIGHT]
        cuts = np.unique([0, *starts, len(placements.templates)])
        bands = [
            SideFeatures(self, placements.of_templates(*run), numbers) for run in pairwise(cuts)
        ]
        tables = [SymmetricTable(np.searchsorted(owners, cuts)) for owners in placements.owners]
        norms = np.zeros((2, len(placements.templates)))
        for points in self._steps(HELD // sum(band.elements for band in bands)):
            self._report(points)
            sides = [band.at(design, points) for band in bands]
            norms += np.hstack([side.norms for side in sides])
            side_by_side(
                [
                    partial(add_products, table.stored(rows)[:, columns], order, sides[i], sides[j])
                    for order, table in enumerate(tables)
                    for i, rows in enumerate(table.bands)
                    for j, columns in enumerate(table.bands[: i + 1])
                ]
            )
            del sides  # before the next are made
        return [t if order == 1 else as_array(t) for order, t in enumerate(tables)], norms, norms

    def _steps(self, most_points: int) -> list[slice]:
        step = int(np.clip(most_points, 1, _MOST_POINTS_AT_ONCE))
        return [slice(at, min(at + step, self.points)) for at in range(0, self.points, step)]

    def _report(self, points: slice) -> None:
        _log.info("Computing the kernel: %d%%", 100 * points.start / self.points)
