"""Rounding that keeps a bound a bound."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def round_down(value: float, places: int) -> Decimal:
    """The largest decimal with that many places that does not exceed `value`."""
    return Decimal(value).quantize(Decimal(1).scaleb(-places), ROUND_FLOOR, Context(prec=400))


def significant(value: float, digits: int, *, up: bool) -> float:
    """`value` to that many significant digits, rounded up or down."""
    return float(
        Context(digits, ROUND_CEILING if up else ROUND_FLOOR).create_decimal(repr(float(value)))
    )
