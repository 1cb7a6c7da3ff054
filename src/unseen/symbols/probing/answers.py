"""Read what a model wrote as a class, as one of the row's slots, or else as text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from unseen.errors import InputError
from unseen.symbols.labels import Labels, class_key
from unseen.symbols.probing.variants import Variant
from unseen.symbols.tokens import TOKEN, canonical

# Among the answers, this stands for the symbols of the row.
ROW_SYMBOLS = "{symbols}"

_WORD = re.compile(rf"(?<!\w)-?\d+(?:[.,]\d+)*(?!\w)|{TOKEN.pattern}")
_MARKS = frozenset(".,!?;:\"'`*()[]{}«»„…¿¡。，、！？；：「」")
_CUE = re.compile(r"\banswer(?:\s+is\b|\W{0,2}:)\W*?(?=-?\w)", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,!?;:]\W*\s|[\n。，！]")
_NEGATIONS = frozenset({"not", "t", "never", "neither"})  # "t" ends "isn't"
_ARTICLES = frozenset({"a", "an", "the"})
_SAME = {"true": "yes", "yes": "true", "false": "no", "no": "false"}

Meaning = str | int  # a class, or a slot
Words = tuple[str, ...]


class Reading(NamedTuple):
    """An answer, with the row's symbols mapped back to their slots.

    `found` says whether `value` is a possible answer that stood "alone" or "inside" a sentence,
    or is the whole "text". `written` is the answer without case, punctuation or mapping.
    """

    value: Meaning
    found: Literal["alone", "inside", "text"]
    written: Words

    def differs_from(self, other: "Reading") -> bool:
        """Whether this is a flip. The same words never are, even if they name an old symbol."""
        return self.value != other.value and self.written != other.written


class _Phrases:
    """Phrases and what they mean, looked up as written or in any case."""

    def __init__(self, meanings: Sequence[tuple[str, Meaning]]) -> None:
        self._exact: dict[Words, Meaning] = {}
        self._folded: dict[Words, Meaning] = {}
        for phrase, meaning in meanings:
            self._exact.setdefault(words := _words(phrase), meaning)
            self._folded.setdefault(_folded(words), meaning)
        self._lengths = sorted({len(words) for words in self._exact if words}, reverse=True)

    def whole(self, words: Words) -> Meaning | None:
        return self._exact.get(words, self._folded.get(_folded(words)))

    def mentions(self, words: Words) -> list[tuple[int, int, Meaning]]:
        """Where they stand. Another case counts only for a meaning not found as it is written."""
        written = {meaning for *_, meaning in self._scan(words, self._exact)}
        return [
            (start, end, self._exact.get(words[start:end], meaning))
            for start, end, meaning in self._scan(_folded(words), self._folded)
            if words[start:end] in self._exact
            or (meaning not in written and len("".join(words[start:end])) > 1)
        ]

    def _scan(
        self, words: Words, known: dict[Words, Meaning]
    ) -> Iterator[tuple[int, int, Meaning]]:
        done = 0
        for start in range(len(words)):
            for end in (start + length for length in self._lengths):
                if start >= done and end <= len(words) and words[start:end] in known:
                    yield start, end, known[words[start:end]]
                    done = end


class AnswerReader:
    """Knows the possible answers: the data's labels, the `answers` given, and the row's symbols.

    `label_map` says which label each of the model's own words means. `extract` is a regular
    expression whose last match, or its first group, is the part of an answer to read.
    """

    def __init__(
        self,
        labels: Labels | None,
        answers: str | Sequence[str] = (),
        label_map: Mapping[str, str] | None = None,
        extract: str | None = None,
    ) -> None:
        listed = answers.split(",") if isinstance(answers, str) else map(str, answers)
        answers = list(filter(None, map(str.strip, listed)))
        self.classes = [c for c in labels.classes if isinstance(c, str)] if labels else []
        known = _Phrases([(name, name) for name in self.classes])
        self._mapped = {
            str(word): _label(str(name), known, labels) for word, name in (label_map or {}).items()
        }
        copies = bool(labels and labels.copies_symbols)
        self._offers_symbols = ROW_SYMBOLS in answers if answers else copies
        given = [answer for answer in answers if answer != ROW_SYMBOLS]
        unmapped = [name for name in self.classes if name not in self._mapped.values()]
        self._choices = tuple(dict.fromkeys(given if answers else [*self._mapped, *unmapped]))
        meanings = [*self._mapped.items(), *((name, name) for name in self.classes)]
        if {class_key(name) for name in self.classes} in ({"yes", "no"}, {"true", "false"}):
            self._synonyms = _Phrases([(_SAME[class_key(name)], name) for name in self.classes])
        else:
            self._synonyms = _Phrases([])
        meanings += ((word, self._synonyms.whole(_words(word)) or word) for word in given)
        self._fixed = _Phrases(meanings)
        self._symbols_answer = copies or self._offers_symbols
        self.has_answers = bool(meanings) or self._symbols_answer
        self._extract = None if extract is None else _compiled(extract)

    def choices(self, variant: Variant) -> tuple[str, ...]:
        """What a model that picks by likelihood picks among."""
        return self._choices + variant.symbols * self._offers_symbols

    def knows(self, answer: str) -> bool:
        """Whether these words are one of the data's classes, or are mapped to one."""
        return self._whole(_words(answer), _Phrases([])) in self.classes

    def read(self, answer: str, variant: Variant) -> Reading:
        """What the answer to this variant means."""
        text = canonical(answer)
        if self._extract and (matches := list(self._extract.finditer(text))):
            text = matches[-1][min(1, self._extract.groups)] or ""
        slots = _Phrases([*((s, i) for i, s in enumerate(variant.symbols)), *variant.aliases])
        words = _words(text)
        if (meaning := self._whole(words, slots)) is not None:
            return Reading(meaning, "alone", _folded(words))
        text = _CUE.split(text)[-1].strip()
        words = _words(text)
        for part in (words, _words(_CLAUSE_END.split(text)[0])):
            if (meaning := self._whole(part, slots)) is not None:
                return Reading(meaning, "inside", _folded(words))
        folded, named = _folded(words), slots.mentions(words)
        mentions = self._fixed.mentions(words) + named * self._symbols_answer
        if len({meaning for *_, meaning in mentions}) == 1 and not _negated(folded, mentions[0][0]):
            return Reading(mentions[0][2], "inside", folded)
        mapped = list(folded)
        for start, end, slot in reversed(named):
            mapped[start:end] = [f"{{{slot}}}"]
        return Reading(" ".join(mapped), "text", folded)

    def _whole(self, words: Words, slots: _Phrases) -> Meaning | None:
        sources = [slots] * self._symbols_answer + [self._fixed, self._synonyms]
        return next((found for s in sources if (found := s.whole(words)) is not None), None)


def _words(text: str) -> Words:
    """The tokens without a sentence's punctuation, unless there is nothing else."""
    tokens = _WORD.findall(canonical(text))
    return tuple(token for token in tokens if token not in _MARKS) or tuple(tokens)


def _folded(words: Words) -> Words:
    return tuple(word.casefold() if word.isalpha() else class_key(word) for word in words)


def _negated(words: Words, start: int) -> bool:
    before = [word for word in words[max(0, start - 2) : start] if word not in _ARTICLES]
    return not _NEGATIONS.isdisjoint(before[-1:])


def _label(name: str, classes: _Phrases, labels: Labels | None) -> Meaning:
    found = name if labels is None else classes.whole(_words(name))
    if found is None:
        listed = ", ".join(labels.names[:10]) if labels else ""
        raise InputError(
            f"--map names the label {name!r}, which the data lacks. Write ANSWER=LABEL, with the "
            f"model's answer first and one of {listed} second."
        )
    return found


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(
            f"--extract {pattern} does not compile: {error}. Write it in the syntax of Python's re "
            "module."
        ) from None
