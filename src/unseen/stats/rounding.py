"""Rounding that keeps a bound a bound."""

from decimal import ROUND_FLOOR, Context, Decimal


def round_down(value: float, places: int) -> Decimal:
    """The largest decimal with that many places that does not exceed `value`."""
    return Decimal(value).quantize(Decimal(1).scaleb(-places), ROUND_FLOOR, Context(prec=400))
