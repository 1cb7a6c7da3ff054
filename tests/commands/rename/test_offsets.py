"""Character offsets point at the same words after a renaming, however they are stored."""

import re

import pytest

import unseen

PEOPLE = [("Jo Ann", "Christopher"), ("Helen", "Tim"), ("Maximilian", "Eve"), ("Irene", "Kevin")]
STORIES = [
    f"Later {first} paid {second} {n} dollars for the {thing}. {second} thanked everyone."
    for n, (first, second) in enumerate(PEOPLE * 3)
    for thing in ("ladder", "bicycle")
]
# How each layout stores the answer's start and end, and how to get them back.
LAYOUTS = {
    "an exclusive end": (
        lambda a, b: {"answer_start": a, "answer_end": b},
        lambda row: (row["answer_start"], row["answer_end"]),
    ),
    "an inclusive end": (
        lambda a, b: {"entities": [{"start": a, "end": b - 1}]},
        lambda row: (row["entities"][0]["start"], row["entities"][0]["end"] + 1),
    ),
    "inclusive pairs": (
        lambda a, b: {"found": [{"char_spans": [[a, b - 1]], "token_spans": [[7, 8]]}]},
        lambda row: (row["found"][0]["char_spans"][0][0], row["found"][0]["char_spans"][0][1] + 1),
    ),
}


@pytest.mark.parametrize("text", [["context", "question"], ["question"]], ids=["shown", "carried"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_span_still_covers_its_words(layout, text):
    store, read = LAYOUTS[layout]
    rows = []
    for story in STORIES:
        asked = f"What did {story[6:].partition(' paid')[0]} pay {story.split()[-3]} for?"
        span = re.search(r"the \w+", story).span()
        rows.append({"context": story, "question": asked, **store(*span)})
    renamed = unseen.rename(rows, text=text, label=False).frame
    assert sum(read(old) != read(new) for old, new in zip(rows, renamed, strict=True)) > 12
    for old, new in zip(rows, renamed, strict=True):
        assert new["context"][slice(*read(new))] == old["context"][slice(*read(old))]
        assert "found" not in new or new["found"][0]["token_spans"] == [[7, 8]]


def test_the_offsets_of_tokens_move_and_tokens_that_are_numbers_do_not():
    rows = [
        {"context": s, "context_tokens": [[m[0], m.start()] for m in re.finditer(r"\w+|\.", s)]}
        for s in STORIES[2:]
    ]
    for row in unseen.rename(rows, text="context", label=False).frame:
        assert not re.search("Helen|Kevin", row["context"])
        assert all(row["context"].startswith(*token) for token in row["context_tokens"])
