"""The files or splits under audit, as the checks of single rows and of overlap see them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from unseen.arrays import Ints
from unseen.commands.audit.advice import Advice
from unseen.commands.audit.findings import Finding
from unseen.commands.audit.options import AuditOptions
from unseen.data.examples import Examples
from unseen.names.limits import check_slots
from unseen.names.rules import SymbolRule
from unseen.names.template_rule import apply_rule
from unseen.names.templates import TemplatedRows
from unseen.overlap.index import RowIndex
from unseen.overlap.likeness import Side


class AuditedFile(Side):
    """One file or split. `split` is None for the data, and else the name that findings give it."""

    def __init__(
        self, split: str | None, examples: Examples, rule: SymbolRule, rows: TemplatedRows | None
    ) -> None:
        if rows is None:
            rows = apply_rule(examples.texts, rule)
            check_slots(rows, examples.records.name)
        super().__init__(examples, rows, rule)
        self.split = split

    @property
    def name(self) -> str:
        """What a sentence calls it."""
        if self.split is None:
            return "the training file"
        return "the test file" if self.split == "test" else f"the split “{self.split}”"

    def numbers(self, rows: Ints | Sequence[int]) -> tuple[int, ...]:
        """Convert row indices to the file's row numbers, which start at 1 and count every row."""
        return tuple(self._numbers[np.asarray(rows, np.int64)].tolist())

    def sets_of(self, rows: Ints, keys: Ints) -> tuple[tuple[int, ...], ...]:
        """Group sorted `rows` by their entries in `keys`, and give the file's row numbers."""
        sets: dict[int, list[int]] = {}
        for row, key in zip(self.numbers(rows), keys[rows].tolist(), strict=True):
            sets.setdefault(key, []).append(row)
        return tuple(map(tuple, sets.values()))

    @cached_property
    def _numbers(self) -> Ints:
        return np.array(self.examples.rows, np.int64) + 1


class Files:
    """The data, and then its other splits or its test file, with one index of all their rows.

    Attributes:
        marker: A label that seems to mark a row as unlabelled, or "".
        label_is_guessed: Whether the label's field was a guess, which no row may be dropped for.
        cleans_all: Whether a cleaned copy has all the splits, and not the data alone.
    """

    def __init__(
        self,
        files: Sequence[AuditedFile],
        options: AuditOptions,
        *,
        marker: str,
        label_is_guessed: bool,
        cleans_all: bool,
    ) -> None:
        self.each, self.options = files, options
        self.marker, self.label_is_guessed, self.cleans_all = marker, label_is_guessed, cleans_all
        self.index = RowIndex(files, templated=options.templated)
        self.advice = Advice(options, files[0].examples.records)

    def __iter__(self) -> Iterator[AuditedFile]:
        return iter(self.each)

    def with_examples(self, new: Mapping[str | None, Examples]) -> "Files":
        """The same files, with `new` examples for some of them, by their split."""
        files = [
            AuditedFile(old.split, new[old.split], old.rule, None) if old.split in new else old
            for old in self
        ]
        return Files(
            files,
            self.options,
            marker=self.marker,
            label_is_guessed=self.label_is_guessed,
            cleans_all=self.cleans_all,
        )

    def cleaning(self, file: AuditedFile, lead: str | None = None) -> str | None:
        """The command that leaves out a file's faulty rows, or those of a kind of lead."""
        return self.advice.clean(lead) if file.split is None or self.cleans_all else None

    def about(self, file: AuditedFile, found: Finding, *, is_lead: bool = False) -> list[Finding]:
        """A finding on the rows of one file, as the audit reports it. Nothing if it has no rows."""
        if not found.rows:
            return []
        found = replace(found, command=self.cleaning(file, found.kind if is_lead else None))
        if file.split is None:
            return [found]
        cause = f"In {file.name}: {found.cause}"
        split, rows = file.split, found.rows
        return [
            replace(found, cause=cause, rows=(), test_rows=rows, split=split, dropped_from=split)
        ]
