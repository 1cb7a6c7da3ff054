"""A ratio of sums over independent units of unequal size, with its interval and its test.

The value r is tested by flipping the signs of the residuals y_i − r·n_i. That is exact when each
is symmetric about 0, whatever their sizes, and right in the limit otherwise. The interval holds
every r that the test accepts. docs/text.md has the argument and the measured coverage.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr, stdtr, stdtrit

from unseen.arrays import Floats
from unseen.stats.intervals import Estimate

# With fewer units there are too few sign patterns, and the jackknife's t interval is used.
ENOUGH_UNITS = 10
_TAIL = 0.025
_ENUMERATED = 8
_SUBSETS = (np.arange(2**_ENUMERATED)[:, None] >> np.arange(_ENUMERATED) & 1).astype(float)
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Ratio:
    """Σ `totals` / Σ `sizes`, where each unit gives one total y_i and one size n_i."""

    totals: Floats
    sizes: Floats

    @classmethod
    def of(cls, totals: ArrayLike, sizes: ArrayLike) -> "Ratio":
        """The ratio over the units that hold anything."""
        y, n = np.asarray(totals, float), np.asarray(sizes, float)
        used = (y != 0) | (n != 0)
        return cls(y[used], n[used])

    @property
    def value(self) -> float:
        """The estimate."""
        return float(self.totals.sum() / self.sizes.sum())

    @property
    def method(self) -> str:
        """The name of the test behind `interval` and `p_value`."""
        return "sign_flip" if len(self.sizes) >= ENOUGH_UNITS else "jackknife"

    def standard_error(self) -> float:
        """By the jackknife over units. It is infinite if only one unit has a size."""
        if np.count_nonzero(self.sizes) < 2:
            return math.inf
        moves = (self.totals - self.value * self.sizes) / (self.sizes.sum() - self.sizes)
        error = float(moves.std() * math.sqrt(len(moves) - 1))
        return error if error > _ROUNDING * abs(self.value) else 0.0

    def interval(self) -> Estimate:
        """The estimate with its 95% interval."""
        value, error = self.value, self.standard_error()
        if error in (0, math.inf):
            return Estimate(value, value - error, value + error)
        if self.method == "jackknife":
            radius = float(stdtrit(len(self.sizes) - 1, 1 - _TAIL)) * error
            return Estimate(value, value - radius, value + radius)
        return Estimate(value, self._end(-error), self._end(error))

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided, for the hypothesis that the true ratio is `null`."""
        gap, error = self.value - null, self.standard_error()
        if gap == 0 or error == math.inf:
            return 1.0
        if self.method == "sign_flip":
            return min(1.0, 2 * self._tail(null, gap))
        if error == 0:  # every unit agrees, so only their signs can speak
            return 2.0 ** (1 - len(self.sizes))
        return float(2 * stdtr(len(self.sizes) - 1, -abs(gap) / error))

    def _tail(self, null: float, side: float) -> float:
        return flip_tail(math.copysign(1, side) * (self.totals - null * self.sizes))

    def _end(self, step: float) -> float:
        """The last value that the test accepts, going from the estimate in the way of `step`."""
        value = self.value

        def excess(steps: float) -> float:
            return self._tail(value + steps * step, -step) - _TAIL

        near = 0.0
        for far in 3.0 * 2 ** np.arange(40):
            if excess(far) < 0:
                return value + step * (float(brentq(excess, near, far, xtol=1e-9)) + 2e-9)
            near = far
        return math.copysign(math.inf, step)


def flip_tail(residuals: Floats) -> float:
    """The chance that random signs give the residuals a sum at least as large as their own.

    That is the chance that the flipped ones sum to 0 or less. All signs of the eight largest are
    tried, and the sum of the others is taken as normal.
    """
    order = np.argpartition(-abs(residuals), _ENUMERATED - 1)
    largest, others = residuals[order[:_ENUMERATED]], residuals[order[_ENUMERATED:]]
    centres, spread = _SUBSETS @ largest + others.sum() / 2, math.sqrt(others @ others) / 2
    with np.errstate(over="ignore"):
        chance = np.mean(ndtr(-centres / spread) if spread else centres <= 0)
    return max(float(chance), 2.0 ** -int(np.count_nonzero(residuals)))
