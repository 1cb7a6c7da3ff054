from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from unseen.stats.rounding import round_down


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_rounding_down_never_rises_and_loses_under_one_place(value):
    assert 0 <= Fraction(value) - Fraction(round_down(value, 2)) < Fraction(1, 100)


def test_negative_values_round_away_from_zero():
    assert str(round_down(-0.001, 2)) == "-0.01"
