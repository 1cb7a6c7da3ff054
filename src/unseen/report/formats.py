"""Numbers and users' text, made fit to show."""

import re

from unseen.stats.rounding import round_down

# Control characters, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, most: int | None = None) -> str:
    """One line with no control characters, shortened in the middle to `most` characters."""
    text = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], " ".join(text.split()))
    if most is None or len(text) <= most:
        return text
    return f"{text[: most // 2]} … {text[3 - most // 2 :]}"


def margin(value: float | None) -> str:
    """A margin with its sign, or a dash."""
    return "–" if value is None else f"{value:+.2f}".replace("-0.00", "+0.00")


def lower_bound(value: float | None) -> str:
    """A proved lower bound, rounded down."""
    return "–" if value is None else f"{round_down(value, 2):+}"
