"""The helpers for integer arrays agree with NumPy and with plain lists."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen import arrays


@pytest.mark.parametrize("largest", [3, 5000, 2**40, 2**62])
def test_sorting_and_ranking_equal_numpys(largest):
    rng = np.random.default_rng(0)
    values = rng.choice(rng.integers(largest, size=300), 2000) + rng.integers(4, size=2000)
    distinct, firsts, inverse, counts = np.unique(
        values, return_index=True, return_inverse=True, return_counts=True
    )
    assert (arrays.sorting(values)[0] == np.argsort(values, kind="stable")).all()
    assert (arrays.rank(values)[0] == inverse).all()
    assert (arrays.first_places(inverse, len(distinct)) == firsts).all()
    assert (arrays.first_equals(values) == firsts[inverse]).all()
    assert (arrays.repeated(values) == (counts > 1)[inverse]).all()
    assert np.array_equal(arrays.distinct_counts(values), (distinct, counts))


@given(st.lists(st.lists(st.sampled_from([0, 1, 2**20]), max_size=4), min_size=1, max_size=30))
def test_runs_get_equal_numbers_only_when_equal(lists):
    starts = arrays.offsets(np.array(list(map(len, lists))))
    items = np.array([item for run in lists for item in run], np.int64)
    numbers, examples = arrays.rank_runs(np.zeros(len(lists), np.int64), starts, items)
    assert [lists[index] for index in examples[numbers]] == lists
    assert len(examples) == len(set(map(tuple, lists)))
