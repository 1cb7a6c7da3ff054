"""Corrections for making many tests at once."""

import numpy as np
from numpy.typing import NDArray


def holm(p_values: NDArray[np.float64], tests: int) -> NDArray[np.float64]:
    """Holm's adjusted p-values among `tests` tests, of which those not given count as 1.

    Rejecting at level α makes any false alarm at all with probability at most α, whatever the
    dependence between the tests.
    """
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (tests - np.arange(len(order))))
    return np.minimum(adjusted, 1)
