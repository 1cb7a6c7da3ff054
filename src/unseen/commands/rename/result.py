"""What `rename` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unseen.commands.rename.changes import ChangedRow
from unseen.names.finding import Discovery
from unseen.names.rules import SymbolRule
from unseen.results import PYTHON_ONLY, Result


@dataclass(frozen=True)
class Held:
    """A row that was written unchanged.

    Attributes:
        row: Its number, counted from 1.
        reason: Why it was not renamed, in words.
        kind: A short name for that sort of reason.
        word: The word that the reason is about.
    """

    row: int
    reason: str
    kind: str
    word: str


@dataclass(frozen=True)
class RenameResult(Result):
    """The result of `unseen.rename`.

    Attributes:
        undone: Whether this call undid a renaming.
        source_rows: The number of rows that were read.
        rows: The number of rows in the output, over all copies.
        old_symbols: The number of distinct symbols in the original data.
        fresh_symbols: The number of distinct symbols that replace them.
        example: One row's text, under "before" and "after". Empty after an undo.
        discovery: Which words were taken as symbols, and why. None if they were not discovered.
        files: The paths that were written, under "data", "symbols" and "mapping".
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks and warnings, by topic.
        rows_with_symbols: The number of source rows that contain a symbol.
        renamed_rows: The number of output rows that were changed.
        held: The source rows that were left unchanged because renaming could change the answer.
        changes: The old and the new text of each changed row.
        inputs: The files that were read or written, which a report may not overwrite.
        frame: For data in memory, the new rows as the same kind of object. Otherwise None.
        rule: A rule that matches the old symbols and the new. It can be passed as `symbols`.
        reading: The command-line flags with which to read the output.
    """

    undone: bool
    source_rows: int
    rows: int
    old_symbols: int
    fresh_symbols: int
    example: Mapping[str, str]
    discovery: Discovery | None
    files: Mapping[str, str]
    notes: Mapping[str, str]
    rows_with_symbols: int = 0
    renamed_rows: int = 0
    held: tuple[Held, ...] = ()
    changes: Sequence[ChangedRow] = field(
        default=(), repr=False, compare=False, metadata=PYTHON_ONLY
    )
    inputs: tuple[Path, ...] = field(default=(), repr=False, metadata=PYTHON_ONLY)
    frame: Any = field(default=None, repr=False, compare=False, metadata=PYTHON_ONLY)
    rule: SymbolRule | None = field(default=None, repr=False, metadata=PYTHON_ONLY)
    reading: tuple[str, ...] = field(default=(), repr=False, metadata=PYTHON_ONLY)
