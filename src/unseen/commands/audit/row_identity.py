"""Which rows are the same as one another: in their input, their template, or a field's value."""

import numpy as np

from unseen.arrays import Bools, Ints, first_places, rank, repeated
from unseen.data.examples import Examples
from unseen.names.dataset import Dataset
from unseen.names.tokens import canonical

# Templates do not repeat if over this share of the rows are alone in theirs.
_MOST_ALONE = 0.25
_FEW_TEMPLATES, _FEWEST_ROWS_EACH = 20, 3


def input_numbers(dataset: Dataset) -> Ints:
    """Number the rows, so that those with the same text and options get the same number."""
    numbers, texts = dataset.rows.copies.copy(), dataset.examples.texts
    # Rows with the same tokens may still spell a symbol in two ways.
    spellings: dict[tuple[str, ...], int] = {}
    alike, first = np.flatnonzero(repeated(numbers)), len(numbers)
    cells = zip(*(map(column.__getitem__, alike.tolist()) for column in texts), strict=True)
    written = [spellings.setdefault(row, len(spellings)) for row in cells]
    plain: dict[tuple[str, ...], int] = {}
    merged = [
        plain.setdefault(tuple(" ".join(canonical(cell).split()) for cell in row), len(plain))
        for row in spellings
    ]
    numbers[alike] = first + np.array(merged, np.int64)[np.array(written, np.int64)]
    return rank(numbers)[0]


def is_first_copy(numbers: Ints) -> Bools:
    """Whether each row is the first with its number. The numbers must have no gaps."""
    return first_places(numbers, int(numbers.max()) + 1)[numbers] == np.arange(len(numbers))


def templates_repeat(template_ids: Ints) -> bool:
    """Whether most rows share their template with others, given each row's template."""
    counts = np.bincount(template_ids)
    enough = len(counts) <= _FEW_TEMPLATES or counts.mean() >= _FEWEST_ROWS_EACH
    return bool(enough and (counts == 1).sum() <= _MOST_ALONE * counts.sum())


def given_groups(examples: Examples, field: str) -> Ints:
    """Number the rows by their value of `field`. A row with no value is a group of its own."""
    cells = examples.records.cells(examples.records.find(field, "`group`"))
    known: dict[str | int, int] = {}
    return np.array([known.setdefault(cells[r].strip() or r, len(known)) for r in examples.rows])
