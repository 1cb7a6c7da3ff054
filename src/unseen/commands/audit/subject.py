"""What the checks of an audit are given: the data, and the work on it that they share."""

import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from unseen.arrays import Bools, Ints
from unseen.commands.audit import row_identity
from unseen.commands.audit.advice import Advice
from unseen.commands.audit.frozen_fit import fit_or_skip
from unseen.commands.audit.label_facts import LabelFacts
from unseen.commands.audit.likeness import Likeness, find_likeness, find_respelled
from unseen.commands.audit.options import AuditOptions
from unseen.commands.audit.outcome import LEVELS, Skipped
from unseen.commands.audit.shown_options import ShownOptions, shown_options
from unseen.data.examples import Examples
from unseen.frozen.kernels.protocol import Kernel, TemplateKernel
from unseen.frozen.margins import TemplateFit
from unseen.names.dataset import Dataset
from unseen.names.diversity import Diversity, measure_diversity
from unseen.names.gazetteer import is_common_word
from unseen.names.leaks import Leak, find_leaks
from unseen.names.limits import check_slots
from unseen.names.stories import dependent_groups
from unseen.names.template_rule import apply_rule
from unseen.names.templates import TemplatedRows, refine


class Subject:
    """The data under audit. Each shared result is worked out once, when a check asks for it."""

    def __init__(
        self,
        dataset: Dataset,
        test: Examples | None,
        kernel: Kernel | TemplateKernel,
        options: AuditOptions,
    ) -> None:
        self.dataset, self.test, self.kernel, self.options = dataset, test, kernel, options
        self.advice = Advice(options, dataset.examples.records)
        self.labels = LabelFacts(dataset, marker_is_given=options.missing_label is not None)
        self._fitting = threading.Lock()

    def data_rows(self, rows: Ints) -> tuple[int, ...]:
        """Convert row indices to the file's row numbers, which start at 1 and count every row."""
        return tuple(self._row_numbers[rows].tolist())

    def rows_of(self, templates: Sequence[int]) -> tuple[int, ...]:
        """The file's row numbers for all the rows of these templates."""
        return self.data_rows(np.flatnonzero(np.isin(self.dataset.rows.template_ids, templates)))

    def sets_of(self, rows: Ints, keys: Ints) -> tuple[tuple[int, ...], ...]:
        """Group sorted `rows` by their entries in `keys`, and give the file's row numbers."""
        sets: dict[int, list[int]] = {}
        for row, key in zip(self.data_rows(rows), keys[rows].tolist(), strict=True):
            sets.setdefault(key, []).append(row)
        return tuple(map(tuple, sets.values()))

    @cached_property
    def _row_numbers(self) -> Ints:
        return np.array(self.dataset.examples.rows, np.int64) + 1

    @property
    def text_fields(self) -> int:
        """How many of the columns are text. The rest are options."""
        return len(self.dataset.examples.roles.text)

    @cached_property
    def test_rows(self) -> TemplatedRows | None:
        """The test set as templated rows, using the data's rule for symbols."""
        if self.test is None:
            return None
        rows = apply_rule(self.test.texts, self.dataset.rule)
        check_slots(rows, self.test.records.name)
        return rows

    @cached_property
    def inputs(self) -> Ints:
        """A number for each row, the same where rows have the same text and options."""
        return row_identity.input_numbers(self.dataset)

    @cached_property
    def is_first_copy(self) -> Bools:
        """Whether each row is the first with its input."""
        return row_identity.is_first_copy(self.inputs)

    @cached_property
    def templates_repeat(self) -> bool:
        """Whether most rows share their template with others. A row's copies do not count."""
        return row_identity.templates_repeat(self.dataset.rows.template_ids[self.is_first_copy])

    @cached_property
    def groups(self) -> Ints:
        """Each row's group. The tests take groups, and not rows, as independent."""
        field = self.options.group
        given = None if field is None else row_identity.given_groups(self.dataset.examples, field)
        rows = self.dataset.rows
        likeness = self.likeness or self.respelled
        alike = likeness.related[: len(rows)] if likeness else None
        return dependent_groups(rows, self.text_fields, given, alike)

    @cached_property
    def likeness(self) -> Likeness | None:
        """Which rows are nearly the same, unless templates make them so."""
        if self.templates_repeat:
            return None
        firsts, has_classes = np.flatnonzero(self.is_first_copy), not self.labels.without_classes
        return find_likeness(
            self.dataset,
            self._test_side,
            firsts,
            self.shown_options,
            has_classes=has_classes,
            seed=self.options.seed,
        )

    @cached_property
    def respelled(self) -> Likeness | None:
        """Which rows differ only in case or in the order of their options, if any do."""
        return find_respelled(self.dataset, self._test_side, self.shown_options)

    @property
    def _test_side(self) -> tuple[Examples, TemplatedRows] | None:
        return None if self.test is None or self.test_rows is None else (self.test, self.test_rows)

    @cached_property
    def answerable(self) -> Ints:
        """The rows that a guess can get right: those with a label, which names an option if any."""
        rows, options = np.arange(len(self.dataset.rows)), self.shown_options
        if options and options.keys is not None:
            rows = rows[options.keys >= 0]
        return np.setdiff1d(rows, self.labels.marked_rows, assume_unique=True)

    @cached_property
    def named_rows(self) -> TemplatedRows:
        """The rows, with only those symbols in slots that should say nothing about the label.

        A number or a common word may rightly decide the answer. It counts as a name only if the
        user said so, or if repeated templates gave discovery the means to tell.
        """
        data = self.dataset
        is_given = data.discovery is None or self.options.kinds is not None
        if is_given or self.templates_repeat or (data.labels and data.labels.copies_symbols):
            return data.rows
        return refine(data.rows, set(filter(has_a_meaning, data.rows.symbols)))

    @cached_property
    def leaks(self) -> tuple[list[Leak], int]:
        """The symbols that give the label away, and how many tests were made."""
        data, seed = self.dataset, self.options.seed
        assert data.labels is not None
        rows, level = self.named_rows, LEVELS["leaks"]
        return find_leaks(rows, data.labels, data.rule, self.groups, level, seed)

    @cached_property
    def shown_options(self) -> ShownOptions | None:
        """The options, if the rows are multiple choice."""
        return shown_options(self.dataset.examples)

    @cached_property
    def diversity(self) -> Diversity:
        """Each template's commonest symbol."""
        return measure_diversity(self.dataset.rows)

    @property
    def fit(self) -> TemplateFit | Skipped:
        """The frozen classifier. The first check that asks fits it, and the others wait."""
        with self._fitting:
            return self._fit

    @cached_property
    def _fit(self) -> TemplateFit | Skipped:
        shared = (self.dataset, self.labels, self.kernel, self.options)
        return fit_or_skip(*shared, templates_repeat=self.templates_repeat)


def has_a_meaning(symbol: str) -> bool:
    """Whether a symbol is a number or a common word, which may rightly decide an answer."""
    return symbol[0].isdigit() or (symbol.islower() and is_common_word(symbol))
