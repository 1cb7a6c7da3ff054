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
    "spaCy's triples": (
        lambda a, b: {"label": [[0, 5, "TIME"], [a, b, "THING"]]},
        lambda row: tuple(row["label"][1][:2]),
    ),
    "pairs after their type": (
        lambda a, b: {"marks": [["THING", a, b, 3]]},
        lambda row: tuple(row["marks"][0][1:3]),
    ),
    "bare pairs": (
        lambda a, b: {"mentions": [[a, b]]},
        lambda row: tuple(row["mentions"][0]),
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


def test_entities_are_followed_whether_they_are_the_label_or_count_tokens():
    rows = []
    for story in STORIES[2:]:
        spans = [[*m.span(), "PERSON"] for m in re.finditer(r"(?<= )[A-Z]\w+", story)]
        rows.append({"text": story, "label": spans, "ner": [[1, 2, "PERSON"], [3, 4, "PERSON"]]})
    for old, new in zip(rows, unseen.rename(rows, hold=False).frame, strict=True):
        assert new["text"] != old["text"]
        assert new["ner"] == old["ner"]
        named = re.finditer(r"(?<= )[A-Z]\S+", new["text"])
        assert [tuple(span[:2]) for span in new["label"]] == [m.span() for m in named]
