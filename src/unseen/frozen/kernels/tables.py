"""The storage of a kernel table: a plain array, or one triangle of a large symmetric matrix."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from unseen.arrays import Floats, Ints, offsets, pieces


class SymmetricTable:
    """A symmetric matrix of zeros, in little more than half the memory of an array.

    The rows are cut into bands at `bounds`. Each band is stored up to the end of its own square on
    the diagonal. It is read like an array: `table[rows]`, `table[rows, columns]`, `table @ matrix`.
    """

    def __init__(self, bounds: Ints) -> None:
        side, heights = int(bounds[-1]), np.diff(bounds)
        self.shape, self.size = (side, side), side * side
        self._row_starts = offsets(np.repeat(bounds[1:], heights))
        self._values = np.zeros(self._row_starts[-1])
        self.bands = [slice(start, stop) for start, stop in pairwise(bounds.tolist())]

    def __len__(self) -> int:
        return self.shape[0]

    def stored(self, band: slice) -> Floats:
        """A writable view of one band. Its square on the diagonal must be kept symmetric."""
        first, last = self._row_starts[[band.start, band.stop]]
        return self._values[first:last].reshape(band.stop - band.start, band.stop)

    def __getitem__(self, index: Ints | tuple[Ints, ...]) -> Floats:
        if isinstance(index, tuple):
            return self._values[self._row_starts[np.maximum(*index)] + np.minimum(*index)]
        rows = np.empty((len(index), len(self)))
        for band in self.bands:
            above, inside = index < band.start, (band.start <= index) & (index < band.stop)
            rows[inside, : band.stop] = self.stored(band)[index[inside] - band.start]
            rows[above, band] = self.stored(band)[:, index[above]].T
        return rows

    def __matmul__(self, matrix: Floats) -> Floats:
        product = np.zeros(matrix.shape)
        for band in self.bands:
            product[band] += self.stored(band) @ matrix[: band.stop]
            product[: band.start] += self.stored(band)[:, : band.start].T @ matrix[band]
        return product

    def diagonal(self) -> Floats:
        """The entries on the diagonal."""
        return self._values[self._row_starts[:-1] + np.arange(len(self))]


Table = Floats | SymmetricTable


def as_array(table: Table) -> Floats:
    """The whole table as a plain array."""
    return table[np.arange(len(table))] if isinstance(table, SymmetricTable) else table


def stored_pieces(table: Table) -> Iterator[tuple[slice, slice, Floats]]:
    """Cover what is stored with views that fit in the cache, each with its rows and columns."""
    if isinstance(table, SymmetricTable):
        parts = [(band.start, table.stored(band)) for band in table.bands]
    else:
        parts = [(0, table)]
    for first, part in parts:
        for piece in pieces(len(part), 64 * part.shape[1]):
            yield slice(first + piece.start, first + piece.stop), slice(part.shape[1]), part[piece]
