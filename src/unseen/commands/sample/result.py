"""What `sample` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from unseen.results import PYTHON_ONLY, Result

Columns = dict[str, list[str]]


@dataclass(frozen=True)
class SampleResult(Result):
    """The result of `unseen.sample`.

    Attributes:
        task: The name of the task.
        rows: The number of training rows.
        test_rows: The number of test rows.
        alphabet: The number of symbols that the rows were drawn from.
        counts: The number of training rows of each template, by its pattern.
        files: The paths that were written, under "train" and "test".
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks, by the field that they concern.
        train: The training rows, as the columns "text" and "label".
        test: The test rows, in the same form. They share no symbol with the training rows.
    """

    task: str
    rows: int
    test_rows: int
    alphabet: int
    counts: Mapping[str, int]
    files: Mapping[str, str]
    notes: Mapping[str, str]
    train: Columns = field(repr=False, metadata=PYTHON_ONLY)
    test: Columns = field(repr=False, metadata=PYTHON_ONLY)
