"""Find the few texts in which one of our own long patterns matches.

Python tries each of a pattern's alternatives at each word. Polars reads a text once, and so rules
out most texts in a small share of the time.
"""

import re
from collections.abc import Iterable, Sequence

# Below this, importing Polars takes longer than it saves.
_FEWEST_TEXTS = 3000
# A look-ahead or a look-behind, which Polars lacks. It may hold groups, but not nested ones.
_NO_GROUP = r"\\.|[^()\\]"
_LOOK_AROUND = re.compile(rf"\(\?<?[=!](?:{_NO_GROUP}|\((?:{_NO_GROUP})*\))*\)")
_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.VERBOSE: "x"}
_SPACES_OF_PYTHON_ALONE = r"[\x1c-\x1f]"


def matching(pattern: re.Pattern[str], texts: Sequence[str]) -> set[int]:
    """The indices of the texts in which `pattern` is found."""
    indices = candidates(pattern, texts) if len(texts) >= _FEWEST_TEXTS else range(len(texts))
    return {index for index in indices if pattern.search(texts[index])}


def candidates(pattern: re.Pattern[str], texts: Sequence[str]) -> Iterable[int]:
    """The indices of the texts in which `pattern` may be found.

    Without its look-arounds a pattern only matches more. A text that is not ASCII is always a
    candidate, as Python and Polars disagree on what a letter is.
    """
    import polars as pl

    flags = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
    looser = f"{_SPACES_OF_PYTHON_ALONE}|(?{flags}:{_LOOK_AROUND.sub('', pattern.pattern)})"
    plain = pl.Series([text if text.isascii() else None for text in texts], dtype=pl.String)
    return plain.str.contains(looser).fill_null(value=True).arg_true().to_list()
