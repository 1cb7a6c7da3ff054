"""The built-in English word lists."""

import tomllib
from collections import Counter
from collections.abc import Collection
from functools import cache
from importlib.resources import files


@cache
def _lists() -> dict[str, dict[str, tuple[str, ...]]]:
    text = files("unseen.symbols").joinpath("wordlists.toml").read_text(encoding="utf-8")
    return {
        section: {name: tuple(words.split()) for name, words in lists.items()}
        for section, lists in tomllib.loads(text).items()
    }


@cache
def grammar(*names: str) -> frozenset[str]:
    """The words of one or more of the grammar lists."""
    return frozenset(word for name in names for word in _lists()["grammar"][name])


def known_kinds() -> dict[str, tuple[str, ...]]:
    """The built-in symbols, by kind."""
    return _lists()["kinds"]


def surnames() -> tuple[str, ...]:
    """Family names, for fresh names of two words."""
    return _lists()["parts"]["surnames"]


@cache
def _kind_of_word() -> dict[str, str]:
    return {word.casefold(): kind for kind, words in known_kinds().items() for word in words}


def known_kind(symbol: str) -> str | None:
    """The built-in kind that lists this word, in any case, or its singular."""
    word, kinds = symbol.casefold(), _kind_of_word()
    singular = kinds.get(word.removesuffix("s")) or kinds.get(word.removesuffix("es"))
    return kinds.get(word) or (singular if symbol.islower() else None)


def commonest_kind(symbols: Collection[str]) -> str | None:
    """The built-in kind of most of the listed words among these, if enough are listed."""
    votes = Counter(filter(None, map(known_kind, sorted(symbols))))
    for kind, count in votes.most_common(1):
        # No list holds more than a few of the world's first names.
        if count >= (min(3, len(symbols) / 3) if kind == "people" else len(symbols) / 3):
            return kind
    return None
