"""The search of many texts with Polars, against Python's own."""

import re

import pytest

import unseen
from unseen.names.renaming import screening

PATTERN = re.compile(
    r"^\s*def\ \w+\( | \b(?=\w)spell(?!ing\ (?:bee|test)) | (?<!\$)(?-i:X)\b",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
FOUND = ["a\n DEF f(", "Spell it", "an X", "\x1cdef f(", "def é(", "\ud800 spell"]
NEARLY, FAR = ["a spelling bee", "$X", "déf"], ["a def f(", "misspell", "an x", ""]


def test_only_texts_that_cannot_match_are_ruled_out():
    texts = [*FOUND, *NEARLY, *FAR]
    assert list(screening.candidates(PATTERN, texts)) == list(range(len(FOUND) + len(NEARLY)))


@pytest.mark.parametrize("copies", [1, 300])
def test_few_texts_and_many_give_the_same_matches(copies):
    texts = [*FOUND, *NEARLY, *FAR] * copies
    expected = {index for index, text in enumerate(texts) if text in FOUND}
    assert screening.matching(PATTERN, texts) == expected


def test_the_same_rows_are_held_with_polars_and_without(monkeypatch):
    endings = [
        "How many letters are in her name?",
        "Does her name start with B?",
        "Sort them in ALPHABETICAL order.",
        "She runs:\n  import os\n",
        "She has an Irish name.",
        "She wins the spelling bee.",
        "Each name is on a card.",
        "She starts with b pens.",
    ]
    rows = [{"question": f"Tina has 3 pens. {ending}", "answer": "3"} for ending in endings]
    plainly = unseen.rename(rows).held
    monkeypatch.setattr(screening, "_FEWEST_TEXTS", 0)
    assert unseen.rename(rows).held == plainly
    assert [held.row for held in plainly] == [1, 2, 3, 4, 5]
