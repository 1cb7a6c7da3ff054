"""The quasi-Monte Carlo points for the integral over the transformer's random weights.

There is one Gaussian variable for each position, each literal token and CLS.

Each variable takes every one of `points` equally likely normal quantiles once. Its column depends
on its name alone, so a row's features do not depend on which other rows there are.
"""

import hashlib

import numpy as np
from scipy.special import ndtri

from unseen.arrays import Floats, Ints

# CLS and the first positions follow a Sobol sequence, whose later dimensions are poor at few
# points. The other variables are shuffled independently: a Latin hypercube.
# These define its dimensions after the first: a primitive polynomial as bits, and the first
# direction numbers, from Joe and Kuo, "Constructing Sobol sequences with better two-dimensional
# projections". SciPy has them too, but importing them takes longer than a small audit.
_SOBOL_SEEDS = (
    (3, (1,)),
    (7, (1, 3)),
    (11, (1, 3, 1)),
    (13, (1, 1, 1)),
    (19, (1, 1, 3, 3)),
    (25, (1, 3, 5, 13)),
    (37, (1, 1, 5, 5, 17)),
    (41, (1, 1, 5, 5, 5)),
    (47, (1, 1, 7, 11, 19)),
    (55, (1, 1, 5, 1, 1)),
    (59, (1, 1, 1, 3, 11)),
)


class DesignPoints:
    """Gives each variable's standard normal values at `points` points, a power of two."""

    def __init__(self, points: int) -> None:
        self.points = points
        self._quantiles = ndtri((np.arange(points) + 0.5) / points)
        self._columns: dict[str | int, Floats] = {}

    def column(self, variable: str | int) -> Floats:
        """The values for a literal token, for a position from 0, or for CLS as position -1."""
        if variable not in self._columns:
            self._columns[variable] = self._quantiles[self._strata(variable)]
        return self._columns[variable]

    def _strata(self, variable: str | int) -> Ints:
        digest = hashlib.blake2b(ascii(variable).encode(), digest_size=8).digest()
        seed = int.from_bytes(digest)
        if isinstance(variable, int) and variable < len(_SOBOL_SEEDS):
            return sobol_strata(self.points, variable + 1) ^ (seed % self.points)
        return np.argsort(np.random.PCG64(seed).random_raw(self.points))


def sobol_strata(points: int, dimension: int) -> Ints:
    """One coordinate of the first Sobol points, times `points`, which is a power of two."""
    bits = points.bit_length() - 1
    polynomial, first = _SOBOL_SEEDS[dimension - 1] if dimension else (1, (1,) * bits)
    directions, degree = list(first), len(first)
    while len(directions) < bits:
        direction = directions[-degree]
        for back in range(1, degree + 1):
            direction ^= (polynomial >> (degree - back) & 1) * directions[-back] << back
        directions.append(direction)
    strata = np.zeros(1, np.int64)
    for bit, direction in enumerate(directions[:bits], start=1):  # in the order of a Gray code
        strata = np.concatenate([strata, strata[::-1] ^ direction << (bits - bit)])
    return strata
