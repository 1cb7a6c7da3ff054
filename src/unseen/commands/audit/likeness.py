"""Which rows of the data and of the test set are alike, where no template explains it?"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from unseen.arrays import Bools, Ints, first_places, group_sizes, rank
from unseen.commands.audit.shown_options import ShownOptions, shown_options
from unseen.data.examples import Examples
from unseen.names.dataset import Dataset
from unseen.names.labels import class_key, label_slots, with_slots
from unseen.names.near_duplicates import near_pairs, plain_forms, shares_wording, word_runs
from unseen.names.stories import linked_sets, story_reader
from unseen.names.templates import Template, TemplatedRows, fill, refine, slot_count

_SAMPLE_ROWS = 200
# Data is templated if this share of its rows, and more than a few, have several variants.
_MOST_VARIANTS, _FEW_VARIANTS = 0.35, 15
# Two questions are one if the longer has this share of the words of the shorter.
_SAME_QUESTION = 0.7
# In a text of fewer words, as in "When was Ann born?", the name may be all that is asked.
_SHORT_TEXT = 8
_FEWEST_WORDS = 3  # of a sentence, beside its symbols


@dataclass(frozen=True)
class Likeness:
    """Which rows are nearly the same, as a cluster number for each row.

    Each array covers the rows of the data, and then those of the test set.

    Attributes:
        related: Equal for rows that are joined by a chain of near-duplicate pairs.
        items: The same, counting only the pairs that also ask the same question.
        copies: Equal for rows with the same tokens.
    """

    related: Ints
    items: Ints
    copies: Ints


def find_likeness(
    dataset: Dataset,
    test: tuple[Examples, TemplatedRows] | None,
    firsts: Ints,
    options: ShownOptions | None,
    *,
    has_classes: bool,
    seed: int,
) -> Likeness | None:
    """Cluster the near-duplicate rows. Return None if they seem to come from templates.

    `firsts` are the rows that are not copies of an earlier one. `options` are those of the
    data. `has_classes` says whether the labels are classes, as opposed to free text.
    """
    own, fields = dataset.rows, len(dataset.examples.roles.text)
    sample = np.random.default_rng(seed).permutation(own.template_ids[firsts])[:_SAMPLE_ROWS]
    if shares_wording(word_runs(plain_forms((own.templates[t] for t in sample), fields))):
        return None
    both = own if test is None else own.followed_by(test[1])
    # Only names are masked: sums with other numbers are other items.
    both = refine(both, {s for s in both.symbols if len(s) == 1 or not s[0].isalpha()})
    answers = _answers(dataset.examples, own, options, dataset)
    if test is not None:
        answers += _answers(*test, shown_options(test[0]), dataset)
    forms, numbers = _numbered_forms(both, fields, answers)
    pairs = np.array(near_pairs(word_runs(forms)))
    judge = _PairJudge(both, story_reader(both, fields), answers, has_classes)
    same: Bools = np.array(
        [judge.ask_the_same(*pair) for pair in first_places(numbers, len(forms))[pairs].T.tolist()],
        bool,
    )
    related = linked_sets(pairs[0], pairs[1], len(forms))[numbers]
    items = linked_sets(pairs[0, same], pairs[1, same], len(forms))[numbers]
    variants = int((group_sizes(items[firsts]) > 2).sum())
    if variants > max(_MOST_VARIANTS * len(firsts), _FEW_VARIANTS):
        return None
    return Likeness(related, items, both.copies)


def find_respelled(
    dataset: Dataset, test: tuple[Examples, TemplatedRows] | None, options: ShownOptions | None
) -> Likeness | None:
    """Cluster the rows that differ only in case or in the order of their options.

    That is no part of a template's design, unless it changes the answer. Returns None if no rows
    differ so.
    """
    sides = [(dataset.examples, dataset.rows, options)]
    sides += [(*test, shown_options(test[0]))] if test else []
    has_capitals = any(
        not "".join(column).islower() for examples, _, _ in sides for column in examples.texts
    )
    if not (has_capitals or dataset.examples.roles.choices):
        return None
    known: dict[tuple[str, ...], int] = {}
    keys = (key for side in sides for key in _plain_rows(*side))
    items = np.array([known.setdefault(key, len(known)) for key in keys], np.int64)
    copies = (dataset.rows.followed_by(test[1]) if test else dataset.rows).copies
    if rank(items * len(items) + copies)[1] == len(known):
        return None
    return Likeness(items, items, copies)


def _plain_rows(
    examples: Examples, rows: TemplatedRows, options: ShownOptions | None
) -> Iterator[tuple[str, ...]]:
    """Each row's answer, text and sorted options. Only sentences lose their case, as A is not a."""
    fields, answers = len(examples.roles.text), examples.labels or [""] * len(rows)
    if examples.roles.choices and options and options.keys is not None:
        keyed = zip(options.texts, options.keys.tolist(), strict=True)
        answers = [texts[key] if key >= 0 else "" for texts, key in keyed]
    is_a_sentence = [sum(map(_is_a_word, template)) >= _FEWEST_WORDS for template in rows.templates]
    for template, *cells in zip(rows.template_ids.tolist(), answers, *examples.texts, strict=True):
        plain = list(map(str.casefold, cells)) if is_a_sentence[template] else cells
        yield (*plain[: fields + 1], *sorted(filter(None, plain[fields + 1 :])))


def _is_a_word(token: str | int) -> bool:
    return isinstance(token, str) and len(token) > 1 and token.isalpha()


def _answers(
    examples: Examples, rows: TemplatedRows, options: ShownOptions | None, dataset: Dataset
) -> list[frozenset[object]]:
    """For each row, the set of forms of its answer. Two rows agree if their sets intersect.

    A name is given as its text and its slot, and an option as its text and its position. The set is
    empty for a row with no label.
    """
    if (cells := examples.labels) is None:
        return [frozenset()] * len(rows)
    if options and options.keys is not None:
        return [
            frozenset([key, class_key(texts[key])] if key >= 0 else [])
            for texts, key in zip(options.texts, options.keys.tolist(), strict=True)
        ]
    masked = with_slots(cells, rows)
    slots = label_slots(masked, rows, dataset.rule.symbol_of).tolist()
    return list(map(cache(_answer), cells, masked, slots))


def _answer(label: str, masked: str, slot: int) -> frozenset[object]:
    return frozenset([class_key(label), class_key(masked) if slot < 0 else slot]) - {""}


def _numbered_forms(
    rows: TemplatedRows, fields: int, answers: list[frozenset[object]]
) -> tuple[list[Template], Ints]:
    """The distinct normalized templates, and each row's index among them.

    A short template with a name in it is listed once for each answer, since the name may be all
    that it asks about.
    """
    plain = plain_forms(rows.templates, fields)
    known: dict[tuple[Template, object], int] = {}
    numbers = []
    for template, answer in zip(rows.template_ids.tolist(), answers, strict=True):
        form = plain[template]
        is_about_the_name = len(form) < _SHORT_TEXT and slot_count(form)
        numbers.append(known.setdefault((form, answer if is_about_the_name else None), len(known)))
    return [form for form, _ in known], np.array(numbers, np.int64)


@dataclass(frozen=True)
class _PairJudge:
    """Decides whether two similar rows are the same item.

    They are not if they are a contrast pair, or different questions about one passage.
    """

    rows: TemplatedRows
    story_of: Callable[[Template], Template]
    answers: list[frozenset[object]]
    has_classes: bool

    def ask_the_same(self, one: int, other: int) -> bool:
        """Whether two similar rows ask the same question.

        A free-text answer may be reworded along with its row, so different answers of that sort
        count against the rows only if they have the same passage.
        """
        answers = self.answers[one], self.answers[other]
        disagree = all(answers) and answers[0].isdisjoint(answers[1])
        if self._story(one) != self._story(other):
            return not (disagree and self.has_classes)
        asked = self._asked(one), self._asked(other)
        shortest = min(map(len, asked))
        return not disagree and len(asked[0] & asked[1]) >= _SAME_QUESTION * shortest

    def _template(self, row: int) -> Template:
        return self.rows.templates[self.rows.template_ids[row]]

    def _story(self, row: int) -> tuple[str, ...]:
        """A row's story, with its symbols in braces."""
        symbols = [f"{{{symbol}}}" for symbol in self.rows.row_symbols(row)]
        return fill(self.story_of(self._template(row)), symbols)

    def _asked(self, row: int) -> set[str | int]:
        template = self._template(row)
        return set(Counter(template) - Counter(self.story_of(template)))
