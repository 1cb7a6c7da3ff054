"""Find the symbols of a data set: the words that fill the same places in otherwise equal rows."""

from unseen.symbols.discovery.discover import discover
from unseen.symbols.discovery.results import Discovery, WordClass

__all__ = ["Discovery", "WordClass", "discover"]
