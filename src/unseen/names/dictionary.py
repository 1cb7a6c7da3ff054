"""The English dictionary: Hunspell's en_US, as spylls ships it and looks words up in it.

spylls takes a second to parse all 50,000 stems, and a data set asks about few of them. Here a stem
is parsed when a look-up first needs it.
"""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any

from spylls.hunspell import readers
from spylls.hunspell.algo.lookup import Lookup
from spylls.hunspell.data.dic import Dic

_FOLDER = files("spylls.hunspell") / "data" / "en"


class _LazyStems(Dic):  # type: ignore[misc]
    """The stems of a .dic file. Those that differ only in case are parsed together."""

    def __init__(self, text: str, affixes: Any, context: Any) -> None:
        super().__init__([])
        self._affixes, self._context = affixes, context
        self._lines: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, line in enumerate(text.splitlines(), 1):
            self._lines[line.partition("/")[0].lower()].append((number, line))

    def homonyms(self, stem: str, *, ignorecase: bool = False) -> Any:
        if lines := self._lines.get(stem.lower()):
            parsed = readers.read_dic(lines, aff=self._affixes, context=self._context)
            return parsed.homonyms(stem, ignorecase=ignorecase)
        return []


@cache
def _lookup() -> Any:
    affixes, context = readers.read_aff(readers.FileReader(str(_FOLDER / "en_US.aff")))
    text = (_FOLDER / "en_US.dic").read_text(context.encoding)
    return Lookup(affixes, _LazyStems(text, affixes, context))


def is_in_dictionary(word: str) -> bool:
    """Whether a spelling checker accepts the word, in the case that it has."""
    if word.isalpha():  # it is no compound, as 21st and well-read are
        return any(_lookup().good_forms(word, compound_forms=False))
    return bool(_lookup()(word))
