"""Discovery from end to end: sample, group, test against the labels, and write the rule."""

import logging
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse

import numpy as np

from unseen.arrays import run_heads, sorting
from unseen.io.results import PYTHON_ONLY
from unseen.symbols.discovery.candidates import Candidate, assess
from unseen.symbols.discovery.classes import Place, Places, find_classes, has_digit, shape
from unseen.symbols.discovery.kinds import kind_name, listed_kind, pattern_kind, shapes_of
from unseen.symbols.discovery.selection import select
from unseen.symbols.discovery.strays import find_strays
from unseen.symbols.discovery.units import PIECE, Cutter, Sentence, sentences
from unseen.symbols.labels import class_key
from unseen.symbols.rules import SymbolRule
from unseen.symbols.tokens import canonical

_log = logging.getLogger(__name__)
_SAMPLE_ROWS, _SAMPLE_CHARACTERS, _FEWEST_SAMPLE_ROWS = 10_000, 1_000_000, 200
_SHOWN = 8
_ROUNDS = 2
_MOST_REMEMBERED = 200_000
_CONSTANT_USES = 5  # a number used this often, and never in a varying place, is a constant


@dataclass(frozen=True)
class WordClass:
    """Words that stand in for one another, and why they were or were not taken as symbols.

    `size` counts those seen in the rows that discovery read.
    """

    name: str
    size: int
    examples: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Discovery:
    """The kinds of symbols that were found, and the classes of words that were kept literal."""

    kinds: tuple[WordClass, ...]
    kept_literal: tuple[WordClass, ...]
    rule: SymbolRule = field(metadata=PYTHON_ONLY)

    @property
    def remarks(self) -> dict[str, str]:
        """The reason for each kind, for the comments of a symbols file."""
        return {kind.name: kind.reason for kind in self.kinds}


def discover(columns: Sequence[Sequence[str]], labels: Sequence[str] | None = None) -> Discovery:
    """Find the symbols in columns of text. Only the first `len(labels)` rows need labels."""
    _log.info("Discovering symbols")
    texts = list(map(canonical, map("\n".join, zip(*columns, strict=True))))
    picked = _sample(texts)
    pieces = [list(sentences(texts[row])) for row in picked]
    distinct = sorted({sentence for row in pieces for sentence in row})
    cutter = Cutter(distinct)
    units, classes = _group(distinct, cutter)
    sample = sorted(set(units.values()))
    rows = [tuple(unit for sentence in row for unit in units[sentence]) for row in pieces]

    candidates = assess(classes, rows, sample, cutter)
    if labels is None:
        chosen = select(candidates, rows, None)
    else:
        judged = [
            (units, row) for units, row in zip(rows, picked, strict=True) if row < len(labels)
        ]
        spelled = {label: _answer(label, cutter) for label in {labels[row] for _, row in judged}}
        answers = [spelled[labels[row]] for _, row in judged]
        chosen = select(candidates, [units for units, _ in judged], answers)
    refused = [candidate for candidate in candidates if candidate.objection]

    writer = _RuleWriter(chosen, refused, Counter(unit for row in rows for unit in row), cutter)
    if len(picked) < len(texts):
        writer.extend(texts, sample, Places(cutter, classes))
    return writer.discovery(labelled=labels is not None)


def _group(
    distinct: list[Sentence], cutter: Cutter
) -> tuple[dict[Sentence, Sentence], list[list[str]]]:
    """Each sentence in units, and the classes. Phrases that a class reveals start a new round."""
    for _ in range(_ROUNDS):
        units = {sentence: cutter.cut(sentence) for sentence in distinct}
        sample = sorted(set(units.values()))
        classes = find_classes(sample, cutter)
        strays = find_strays(sample, classes, cutter)
        if not (phrases := [run for run in strays if len(run) > 1]):
            break
        cutter.learn(phrases)
    for run, home in sorted(strays.items()):
        classes[home] += run * (len(run) == 1)
    return units, classes


def _answer(label: str, cutter: Cutter) -> Sentence:
    """A label as units, so that a symbol in it can be read as its slot."""
    pieces = sentences(canonical(label).strip())
    return tuple(class_key(unit) for sentence in pieces for unit in cutter.cut(sentence))


def _sample(texts: list[str]) -> list[int]:
    """The rows to learn from. The choice depends on their text, and not on their order."""
    mean_length = sum(map(len, texts)) / len(texts) + 1
    most = max(_FEWEST_SAMPLE_ROWS, min(_SAMPLE_ROWS, int(_SAMPLE_CHARACTERS / mean_length)))
    encoded = [text.encode(errors="replace") for text in texts]
    checks, sums = (
        np.fromiter(map(each, encoded), np.int64) for each in (zlib.crc32, zlib.adler32)
    )
    order, keys = sorting(checks << 30 | sums >> 2)
    # Each copy of a text gets a key of its own, by the mixing steps of SplitMix64.
    places = np.arange(len(keys))
    copies = places - np.maximum.accumulate(places * run_heads(keys))
    mixed = keys.astype(np.uint64) + copies.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(factor)
    return order[sorting((mixed >> np.uint64(2)).astype(np.int64))[0][:most]].tolist()


class _RuleWriter:
    def __init__(
        self, chosen: list[Candidate], refused: list[Candidate], uses: Counter[str], cutter: Cutter
    ) -> None:
        self._refused, self._uses, self._cutter = refused, uses, cutter
        refused_shapes = {shape(m) for c in refused for m in c.members if has_digit(m)}
        # Each entry is a class, with the shapes that stand for it if it is written as a pattern.
        self._kinds: list[tuple[Candidate, set[str]]] = []
        for candidate in chosen:
            shapes = set(shapes_of(candidate))
            shapes = set() if shapes & refused_shapes else shapes
            for earlier, earlier_shapes in self._kinds:
                if shapes & earlier_shapes:
                    earlier.members += candidate.members
                    earlier_shapes |= shapes
                    break
            else:
                self._kinds.append((candidate, shapes))

    def extend(self, texts: Sequence[str], sample: Sequence[Sentence], places: Places) -> None:
        """Add the units outside the sample that stand where only a listed kind does."""
        listed = [candidate for candidate, shapes in self._kinds if not shapes]
        if not listed:
            return
        owner = {member: index for index, c in enumerate(listed) for member in c.members}
        fillers: dict[Place, Counter[int | None]] = {}
        for sentence in sample:
            for unit, place in places.of(sentence):
                fillers.setdefault(place, Counter())[owner.get(unit)] += 1
        homes = {place: counts.most_common(1)[0][0] for place, counts in fillers.items()}
        known = {*self._uses, *self._cutter.folded}
        # Only a row with no new piece can be passed over, unless known words can form a new name.
        if not any(" " in member for member in owner):
            families = {place[0] for place, home in homes.items() if home is not None}
            texts = self._with_new_pieces(texts, known, families)
        read: set[Sentence] = set()
        for number, text in enumerate(texts):
            if number % 100_000 == 0:
                _log.info("Discovering symbols: row %s", f"{number:,}")
            for sentence in filterfalse(read.__contains__, sentences(text)):
                if len(read) < _MOST_REMEMBERED:
                    read.add(sentence)
                units = self._cutter.cut(sentence)
                if known.issuperset(units):
                    continue
                for unit, place in places.of(units):
                    if unit not in known and (home := homes.get(place)) is not None:
                        listed[home].members.append(unit)
                        known.add(unit)

    def _with_new_pieces(
        self, texts: Sequence[str], known: set[str], families: set[str]
    ) -> list[str]:
        """The rows with a piece of these families that no list and no pattern has yet."""
        shapes = "|".join(sorted(shape for _, own in self._kinds for shape in own))
        matched = re.compile(shapes).fullmatch
        # No piece holds a space, so each distinct word is cut once.
        words = set(chain.from_iterable(map(str.split, texts))) - known
        new = {
            word
            for word in filterfalse(matched, words)
            for piece in PIECE.findall(word)
            if piece not in known and not matched(piece) and self._cutter.family(piece) in families
        }
        return [text for text in texts if not new.isdisjoint(text.split())] if new else []

    def discovery(self, *, labelled: bool) -> Discovery:
        names: Counter[str] = Counter()
        capitalised = {lower: written for written, lower in self._cutter.folded.items()}
        kinds, found = [], []
        taken: set[str] = set()
        for candidate, shapes in self._kinds:
            name = kind_name(candidate, names)
            if shapes:
                kinds.append(pattern_kind(name, shapes))
            else:
                kinds.append(listed_kind(name, candidate.members, capitalised, taken))
            taken |= kinds[-1].forms
            reason = f"They fill the same places, as in “{candidate.frame}”"
            reason += ", and are not seen to decide the label." if labelled else "."
            found.append(_described(name, kinds[-1].symbols or candidate.members, reason))
        kept = [
            _described(
                kind_name(c, Counter()),
                c.members,
                f"They fill the same places, as in “{c.frame}”, but {c.objection}.",
            )
            for c in self._refused
        ]
        members = {member for candidate, _ in self._kinds for member in candidate.members}
        patterns = [re.compile(kind.pattern) for kind in kinds if kind.pattern]
        constants = {
            unit
            for unit, uses in self._uses.items()
            if uses >= _CONSTANT_USES
            and unit not in members
            and any(p.search(unit) for p in patterns)
        }
        literal = constants.union(*(c.members for c in self._refused if len(c.members) <= 50))
        return Discovery(
            tuple(found), tuple(kept), SymbolRule(tuple(kinds), tuple(sorted(literal - taken)))
        )


def _described(name: str, members: Sequence[str], reason: str) -> WordClass:
    return WordClass(name, len(members), tuple(members[:_SHOWN]), reason)
