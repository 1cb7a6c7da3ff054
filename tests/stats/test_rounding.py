from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from unseen.stats.rounding import round_down, significant


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_rounding_down_never_rises_and_loses_under_one_place(value):
    assert 0 <= Fraction(value) - Fraction(round_down(value, 2)) < Fraction(1, 100)


def test_negative_values_round_away_from_zero():
    assert str(round_down(-0.001, 2)) == "-0.01"


def test_significant_digits_round_the_way_that_is_asked():
    assert (significant(12341, 3, up=True), significant(0.9999, 3, up=False)) == (12400, 0.999)
