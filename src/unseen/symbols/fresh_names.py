"""An endless supply of symbols that look like the old ones and occur nowhere in the data."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice
from random import Random

from unseen.symbols.rules import SymbolRule
from unseen.symbols.templates import TemplatedRows
from unseen.symbols.tokens import UNSPACED, tokenize
from unseen.symbols.wordlists import commonest_kind, grammar, known_kind, known_kinds, surnames

_UNSPACED = re.compile(f"[{UNSPACED}]")
_RUN = re.compile(r"\d+|[^\W\d_]+")
_ONSETS = [*"bdfgklmnprstvz", "br", "dr", "gr", "tr", "kl", "sh", "th"]
_ENDINGS = ["", "", "n", "l", "r", "s", "m", "th"]
_HAN = "安柏晨岱恩枫歌禾佳凯岚茗楠鹏琪蓉森棠薇曦瑶泽韵澜彬骏璇婷昊霖钰瀚"
_TRIES_BEFORE_GROWING = 30
Case = Callable[[str], str]


@dataclass(frozen=True)
class Look:
    """What a fresh symbol shares with the old: its kind, its source of words, and its case.

    `source` names a built-in list, or else is empty. `form` is the old symbol with each run of
    letters as "a" and each digit as "0"; an identifier keeps its letters.
    """

    kind: str
    source: str
    form: str
    case: Case


def case_of(text: str) -> Case:
    """The function that writes other text in the case of this one."""
    if text.isupper():
        return str.upper
    return _capitalised if text[:1].isupper() else str.lower


def _capitalised(text: str) -> str:
    return text if text[:1].isupper() else string.capwords(text)


class NameSupply:
    """Hands out each fresh symbol once.

    None equals, in any case, a token of the data, of the rule or of `avoid`. `pool` has the
    user's own symbols by kind; those of the kind "symbols" serve every kind.
    """

    def __init__(
        self,
        rows: TemplatedRows,
        rule: SymbolRule,
        seed: int,
        avoid: Iterable[str] = (),
        pool: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._rule, self._pool = rule, pool or {}
        self.random = Random(seed)
        listed = (form for kind in rule.kinds for form in kind.forms)
        phrases = {*rows.symbols, *rows.literals, *rule.literal, *listed, *avoid}
        self._in_data = {phrase.casefold() for phrase in phrases}
        self._in_data |= {t for p in self._in_data if not p.isalnum() for t in tokenize(p)}
        self._given: set[str] = set()
        self._by_kind = defaultdict(list)
        for symbol in rows.symbols:
            self._by_kind[rule.kind_of(symbol).name, symbol[0].isupper()].append(symbol)
        self._usual_sources: dict[tuple[str, bool], str] = {}
        self._real: dict[Look, Iterator[str]] = {}
        self._made_up: dict[Look, Iterator[str]] = {}
        self._affixes = {
            kind.name: {
                affixes(symbol, alias) or ("", "")
                for symbol, aliases in kind.aliases.items()
                for alias in aliases
            }
            | {("", "")}
            for kind in rule.kinds
        }

    def look(self, symbol: str) -> Look:
        """The look of an old symbol."""
        kind = self._rule.kind_of(symbol).name
        if any(map(str.isdigit, symbol)):
            return Look(kind, "", _identifier_form(symbol), str)
        if _UNSPACED.match(symbol):
            return Look(kind, "", _HAN[0], str)
        if not _RUN.search(symbol):
            return Look(kind, "", "a", str.lower)
        case = case_of("".join(_RUN.findall(symbol)))
        form = re.sub(r"[^\W\d_](?:.*[^\W\d_])?", "a", symbol, flags=re.DOTALL)
        if len(symbol) == 1:
            return Look(kind, "letters", form, case)
        source = self._source(kind, symbol)
        if source == "people" and " " in symbol:
            form = form.replace("a", "a a")
        return Look(kind, source, form, case)

    def real(self, look: Look) -> str | None:
        """A fresh symbol from the user's pool or a built-in list, while they last."""
        if look not in self._real:
            words = self._words(look)
            self._real[look] = iter(self.random.sample(words, len(words)))
        return next((word for word in self._real[look] if self._claim(look, word)), None)

    def fresh(self, look: Look) -> str:
        """A fresh symbol: a real one if any is left, and else a made-up one."""
        if (word := self.real(look)) is not None:
            return word
        if look not in self._made_up:
            self._made_up[look] = self._make_up(look)
        return next(self._made_up[look])

    def uses_pool(self, look: Look) -> bool:
        """Whether the user's pool has symbols for this look."""
        return bool(self._pooled(look))

    def _source(self, kind: str, symbol: str) -> str:
        key = (kind, symbol[0].isupper())
        if key not in self._usual_sources:
            named = re.sub(r"_\d+$", "", kind)
            usual = commonest_kind(self._by_kind[key]) or ("people" if key[1] else "things")
            self._usual_sources[key] = named if named in known_kinds() else usual
        # A lone regex puts people and places in one kind, so there each word speaks for itself.
        own = known_kind(symbol) if len(self._rule.kinds) == 1 else None
        return (
            own if own and known_kinds()[own][0].istitle() == key[1] else self._usual_sources[key]
        )

    def _pooled(self, look: Look) -> list[str]:
        if look.kind in self._pool and look.kind != "symbols":
            return list(self._pool[look.kind])
        is_number = not any(map(str.isalpha, look.form))
        return [w for w in self._pool.get("symbols", ()) if any(map(str.isalpha, w)) != is_number]

    def _words(self, look: Look) -> list[str]:
        if pooled := self._pooled(look):
            return [look.case(word) for word in pooled]
        if look.source == "letters":
            return [look.case(letter) for letter in string.ascii_lowercase if letter not in "ai"]
        words = known_kinds().get(look.source, ())
        return [_dressed(look, word, self.random.choice(surnames())) for word in words]

    def _make_up(self, look: Look) -> Iterator[str]:
        """Random symbols of the look, longer each time the short ones grow scarce."""
        for growth in count():
            misses = 0
            while misses < _TRIES_BEFORE_GROWING:
                word = self._invent(look, growth)
                if self._claim(look, word):
                    misses = 0
                    yield word
                else:
                    misses += 1

    def _invent(self, look: Look, growth: int) -> str:
        draw = self.random
        if "0" in look.form:
            form = re.sub("0(?=[^0]*$)", "0" * (growth + 1), look.form)
            return re.sub("0+", lambda run: self._digits(len(run[0])), form)
        if look.form == _HAN[0]:
            return "".join(draw.choices(self._unused_han, k=2 + growth))
        return _dressed(look, self._syllables(2 + growth), self._syllables(2))

    @cached_property
    def _unused_han(self) -> list[str]:
        """Characters that no text has, so that a name cannot appear across a word's edge."""
        used = set("".join(self._in_data))
        every = chain(_HAN, map(chr, count(0x5000)))
        return list(islice((character for character in every if character not in used), len(_HAN)))

    def _digits(self, length: int) -> str:
        return str(self.random.randrange(10 ** (length - 1), 10**length))

    def _syllables(self, length: int) -> str:
        choice = self.random.choice
        return "".join(choice(_ONSETS) + choice("aeiou") for _ in range(length)) + choice(_ENDINGS)

    def _claim(self, look: Look, word: str) -> bool:
        folded = word.casefold()
        forms = {(before + word + after).casefold() for before, after in self._affixes[look.kind]}
        # A name of several words may not borrow one from the data either.
        inner = [] if folded.isalnum() or "0" in look.form else _RUN.findall(folded)
        if not (self._given.isdisjoint(forms) and self._in_data.isdisjoint((*forms, *inner))) or (
            len(word) > 1 and folded in grammar("function", "truth", "pronouns", "code")
        ):
            return False
        self._given |= forms
        return True


def affixes(symbol: str, alias: str) -> tuple[str, str] | None:
    """What an alias has before and after its symbol, if it holds it in any case."""
    match = re.search(re.escape(symbol), alias, re.IGNORECASE)
    return (alias[: match.start()], alias[match.end() :]) if match else None


def _identifier_form(symbol: str) -> str:
    """Hashes, whose letters are as arbitrary as their digits, become digits after one letter."""
    if re.fullmatch(r"(?=.*[a-f].*[a-f])[0-9a-f-]{6,}", symbol):
        return "f" + re.sub(r"\w", "0", symbol[1:])
    return re.sub(r"\d", "0", symbol)


def _dressed(look: Look, word: str, surname: str) -> str:
    before, *between, after = look.form.split("a")
    return before + look.case(word) + "".join(gap + look.case(surname) for gap in between) + after
