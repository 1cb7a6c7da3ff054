"""The design points are those of SciPy's Sobol sequence."""

import numpy as np
import pytest
from scipy.stats import qmc

from unseen.frozen.kernels.design import sobol_strata


@pytest.mark.parametrize("points", [2, 16, 4096, 65536])
def test_the_sobol_points_are_scipys(points):
    ours = np.column_stack([sobol_strata(points, dimension) for dimension in range(12)])
    assert (ours == qmc.Sobol(12, scramble=False).random(points) * points).all()
