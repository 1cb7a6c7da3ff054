from itertools import product

import numpy as np
import pytest
from scipy import stats

from unseen.stats.ratios import Ratio, flip_tail

from loss_chains import LENGTHS, SOURCES, token_by_token_covers


def sample(count, seed):
    rng = np.random.default_rng(seed)
    sizes = np.ceil(rng.lognormal(4, 1, count))
    return Ratio.of(3 * sizes + rng.normal(size=count) * sizes**0.75, sizes)


def test_the_standard_error_is_the_plain_jackknifes():
    ratio = sample(25, 0)
    left_out = [
        np.delete(ratio.totals, i).sum() / np.delete(ratio.sizes, i).sum() for i in range(25)
    ]
    assert ratio.standard_error() == pytest.approx(np.sqrt(24 * np.var(left_out)))


def test_few_equal_units_give_students_interval_and_test():
    values = [1.0, 2.5, 0.5, 4.0, 3.0]
    ratio, student = Ratio.of(values, np.ones(5)), stats.ttest_1samp(values, 0)
    found = ratio.interval()
    assert (found.low, found.high) == pytest.approx(tuple(student.confidence_interval()))
    assert ratio.p_value() == pytest.approx(student.pvalue)


@pytest.mark.parametrize(("count", "seed"), list(product([10, 12, 16], range(3))))
def test_the_interval_is_that_of_every_subsets_ratio(count, seed):
    ratio = sample(count, seed)
    subsets = (np.arange(1, 2**count)[:, None] >> np.arange(count)) & 1
    ratios, found = subsets @ ratio.totals / (subsets @ ratio.sizes), ratio.interval()
    assert [(ratios < found.low).mean(), (ratios > found.high).mean()] == pytest.approx(
        [0.025, 0.025], abs=0.002
    )


def test_the_tail_is_that_of_random_signs():
    rng = np.random.default_rng(0)
    residuals = rng.normal(0.25, 1, 60) * rng.lognormal(0, 0.5, 60)
    sums = rng.choice([-1, 1], (100_000, 60)) @ residuals
    assert 0.005 < flip_tail(residuals) == pytest.approx((sums >= residuals.sum()).mean(), rel=0.1)


@pytest.mark.parametrize("count", [3, 10, 30, 500])
def test_the_interval_holds_what_the_test_accepts(count):
    ratio = sample(count, 1)
    found = ratio.interval()
    assert [ratio.p_value(found.low), ratio.p_value(found.high)] == pytest.approx([0.05, 0.05])


def test_three_differing_documents_prove_nothing():
    ratio = Ratio.of([1.0, 2.0, 3.0] + [0.0] * 97, np.ones(100))
    assert ratio.p_value() == 0.25
    assert ratio.interval().low <= 0


def test_units_that_agree_or_stand_alone():
    same, alone = Ratio.of(np.arange(1, 13) * 0.1, np.arange(1, 13)), Ratio.of([3.0], [2])
    assert same.interval().low == same.interval().high == pytest.approx(0.1)
    assert same.p_value() == 2 / 2**12
    assert (alone.interval().high, alone.p_value()) == (np.inf, 1)


@pytest.mark.parametrize(
    ("chain", "lengths"),
    [
        ("Markov", "equal"),
        ("Markov", "log-normal"),
        ("hidden", "10 to 200"),
        ("hidden", "one long"),
    ],
)
def test_coverage_on_chains(chain, lengths):
    rng, source = np.random.default_rng(0), SOURCES[chain]
    sizes, truth = LENGTHS[lengths]((2000, 30), rng), source.truth
    sums, squares = source.totals(sizes, rng)
    covered = [Ratio.of(*run).p_value(truth) >= 0.05 for run in zip(sums, sizes, strict=True)]
    assert 0.93 <= np.mean(covered) <= 0.97
    assert token_by_token_covers(sums, squares, sizes, truth).mean() < 0.7
