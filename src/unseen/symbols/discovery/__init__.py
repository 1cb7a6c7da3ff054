"""Find the symbols of a data set: the words that fill the same places in otherwise equal rows."""

from unseen.symbols.discovery.discover import Discovery, WordClass, discover

__all__ = ["Discovery", "WordClass", "discover"]
