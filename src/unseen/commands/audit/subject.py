"""What the checks of an audit are given: the data, and the work on it that they share."""

import threading
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from unseen.arrays import Ints
from unseen.commands.audit.files import AuditedFile, Files
from unseen.commands.audit.frozen_fit import fit_or_skip
from unseen.commands.audit.label_facts import LabelFacts
from unseen.commands.audit.options import AuditOptions
from unseen.commands.audit.outcome import LEVELS, Skipped
from unseen.data.examples import Examples
from unseen.data.inference import GUESSED_LABEL
from unseen.data.shown_options import ShownOptions
from unseen.frozen.kernels.protocol import Kernel, TemplateKernel
from unseen.frozen.margins import TemplateFit
from unseen.names.dataset import Dataset
from unseen.names.diversity import Diversity, measure_diversity
from unseen.names.gazetteer import is_common_word
from unseen.names.leaks import Leak, find_leaks
from unseen.names.stories import dependent_groups
from unseen.names.templates import TemplatedRows, refine
from unseen.overlap.identity import given_groups


class Subject:
    """The data under audit. Each shared result is worked out once, when a check asks for it.

    `others` has the other splits, or the test file, by name. `test` names the one of them on which
    names and the frozen model are measured.
    """

    def __init__(
        self,
        dataset: Dataset,
        others: Mapping[str, Examples],
        test: str | None,
        kernel: Kernel | TemplateKernel,
        options: AuditOptions,
        *,
        cleans_all: bool,
    ) -> None:
        self.dataset, self.kernel, self.options = dataset, kernel, options
        self.labels = LabelFacts(dataset, marker_is_given=options.missing_label is not None)
        self.data = AuditedFile(None, dataset.examples, dataset.rule, dataset.rows)
        rest = {name: AuditedFile(name, own, dataset.rule, None) for name, own in others.items()}
        self.test = None if test is None else rest[test]
        self.files = Files(
            [self.data, *rest.values()],
            options,
            marker=self.labels.marker if len(self.labels.marked_rows) else "",
            label_is_guessed=any(each.kind == GUESSED_LABEL for each in dataset.examples.doubts),
            cleans_all=cleans_all,
        )
        self.advice = self.files.advice
        self._fitting = threading.Lock()

    def data_rows(self, rows: Ints) -> tuple[int, ...]:
        """Convert row indices to the file's row numbers, which start at 1 and count every row."""
        return self.data.numbers(rows)

    def rows_of(self, templates: Sequence[int]) -> tuple[int, ...]:
        """The file's row numbers for all the rows of these templates."""
        return self.data_rows(np.flatnonzero(np.isin(self.dataset.rows.template_ids, templates)))

    @property
    def inputs(self) -> Ints:
        """A number for each row, the same where rows have the same text and options."""
        return self.data.texts

    @property
    def templates_repeat(self) -> bool:
        """Whether most rows share their template with others. A row's copies do not count."""
        return self.data.templates_repeat

    @property
    def has_sure_symbols(self) -> bool:
        """Whether the user said what the symbols are, or repeated templates show it."""
        is_given = self.dataset.discovery is None or self.options.kinds is not None
        return is_given or self.templates_repeat

    @cached_property
    def groups(self) -> Ints:
        """Each row's group. The tests take groups, and not rows, as independent."""
        field = self.options.group
        given = None if field is None else given_groups(self.dataset.examples, field)
        alike = self.files.index.related(0)
        return dependent_groups(self.dataset.rows, self.data.text_fields, given, alike)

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
        if self.has_sure_symbols or (data.labels and data.labels.copies_symbols):
            return data.rows
        return refine(data.rows, set(filter(has_a_meaning, data.rows.symbols)))

    @cached_property
    def leaks(self) -> tuple[list[Leak], int]:
        """The symbols that give the label away, and how many tests were made."""
        data, seed = self.dataset, self.options.seed
        assert data.labels is not None
        rows, level = self.named_rows, LEVELS["leaks"]
        return find_leaks(rows, data.labels, data.rule, self.groups, level, seed)

    @property
    def shown_options(self) -> ShownOptions | None:
        """The options, if the rows are multiple choice."""
        return self.data.options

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
