"""Estimates that travel with their intervals."""

from dataclasses import dataclass

from scipy.special import betaincinv


@dataclass(frozen=True)
class Proportion:
    """A share of `count` trials, with its 95% Clopper–Pearson interval."""

    estimate: float
    low: float
    high: float
    count: int


def proportion(successes: int, count: int) -> Proportion | None:
    """The share and its interval, which is exact for independent trials. None without trials."""
    if not count:
        return None
    failures = count - successes
    low = float(betaincinv(successes, failures + 1, 0.025)) if successes else 0.0
    high = float(betaincinv(successes + 1, failures, 0.975)) if failures else 1.0
    return Proportion(successes / count, low, high, count)
