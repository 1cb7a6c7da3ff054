"""What `split` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from unseen.names.finding import Discovery
from unseen.names.rules import SymbolRule
from unseen.results import PYTHON_ONLY, Result


@dataclass(frozen=True)
class SplitResult(Result):
    """The result of `unseen.split`.

    Attributes:
        renamed: Whether the test side was renamed. If not, the existing symbols were partitioned,
            or there were none.
        rows: The number of rows that were read.
        rows_with_symbols: The number of those that contain a symbol.
        conclusive: Whether the sides can be said to share no name. That needs symbols in enough
            rows, and no `shared_names`.
        train_rows: The number of rows on the training side.
        test_rows: The number of rows on the test side.
        unplaced_rows: The number of rows that were left out for having symbols of both sides.
        train_symbols: The number of distinct symbols on the training side.
        test_symbols: The number of distinct symbols on the test side.
        template_share_gap: The total variation distance between the two sides' template
            frequencies: 0 if they are equal, and 1 if the sides share no template.
        label_share_gap: The same for the labels, or None if there are none.
        discovery: Which words were taken as symbols, and why. None if the symbols were given.
        files: The paths that were written, under keys such as "train", "test" and "symbols".
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks and warnings, by topic.
        frames: For data in memory, each part as the same kind of object.
        rule: A rule that matches the symbols of both sides. It can be passed as `symbols`.
        reading: The command-line flags with which to read the output.
        shared_names: Words on both sides that may name people, as their rows were held, or they
            were not taken as symbols.
    """

    renamed: bool
    rows: int
    rows_with_symbols: int
    conclusive: bool
    train_rows: int
    test_rows: int
    unplaced_rows: int
    train_symbols: int
    test_symbols: int
    template_share_gap: float
    label_share_gap: float | None
    discovery: Discovery | None
    files: Mapping[str, str]
    notes: Mapping[str, str]
    frames: Mapping[str, Any] = field(repr=False, compare=False, metadata=PYTHON_ONLY)
    rule: SymbolRule = field(repr=False, metadata=PYTHON_ONLY)
    reading: tuple[str, ...] = field(default=(), repr=False, metadata=PYTHON_ONLY)
    shared_names: tuple[str, ...] = ()
