from collections import Counter

import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unseen
from unseen import InputError

from support.samples import MAJORITY, SYMBOLS, frame, from_templates, seeds, write_csv

TEMPLATES = {"{0} runs": "a", "{0} sees {1}": "b", "{0} hides {1}": "a", "{0} {1} {2} meet": "c"}


def numbered(templates, rows, alphabet, seed=0):
    return frame(*from_templates(templates, rows, alphabet, seed)).with_row_index("id")


def overlap(result):
    train, test = result.frames["train"], result.frames["test"]
    return unseen.audit(train, test=test, symbols=result.rule, max_templates=0).overlap


@given(seeds, st.sampled_from([0.1, 0.2, 0.5]), st.sampled_from([TEMPLATES, MAJORITY]))
def test_by_default_shares_are_kept_to_a_row_and_nothing_is_shared(seed, share, templates):
    data = numbered(templates, 200, 300, seed)
    result = unseen.split(data, symbols=SYMBOLS, test_share=share, seed=seed)
    train, test = result.frames["train"], result.frames["test"]
    assert sorted([*train["id"], *test["id"]]) == list(range(200))
    assert train.equals(data[train["id"]])
    assert all(abs(n - 50 * share) <= 1 for n in Counter(i % 4 for i in test["id"]).values())
    found = overlap(result)
    assert (found.rows, found.symbols, found.templates, found.test_templates) == (0, 0, 4, 4)


@given(seeds, st.sampled_from([0.1, 0.2, 0.5]), st.sampled_from([TEMPLATES, MAJORITY]))
def test_with_few_names_repeats_stay_together_and_nothing_is_shared(seed, share, templates):
    data = numbered(templates, 200, 8, seed)
    result = unseen.split(data, symbols=SYMBOLS, test_share=share, seed=seed)
    train, test = result.frames["train"], result.frames["test"]
    assert sorted([*train["id"], *test["id"]]) == list(range(200))
    assert train.equals(data[train["id"]])
    assert set(train["text"]).isdisjoint(data[test["id"]]["text"])
    assert abs(len(test) - 200 * share) <= 4
    found = overlap(result)
    assert (found.rows, found.symbols, found.templates, found.test_templates) == (0, 0, 4, 4)


@pytest.mark.parametrize(
    ("alphabet", "least_placed"), [(12, 400), (200, 550), (1000, 850), (10**5, 1000)]
)
def test_keeping_names_accounts_for_every_row_and_changes_none(alphabet, least_placed):
    data = numbered(TEMPLATES, 1000, alphabet)
    result = unseen.split(data, symbols=SYMBOLS, keep_names=True)
    assert polars.concat(result.frames.values()).sort("id").equals(data)
    assert result.train_rows + result.test_rows == 1000 - result.unplaced_rows >= least_placed
    assert overlap(result).symbols == 0
    if alphabet >= 200:
        assert result.test_rows / (1000 - result.unplaced_rows) == pytest.approx(0.2, abs=0.02)
    if alphabet >= 1000:
        assert result.template_share_gap < 0.12


@pytest.mark.parametrize("keep_names", [False, True])
def test_repeats_of_a_row_without_symbols_stay_on_one_side(keep_names):
    data = numbered({"{0} runs": "a", "it rains": "b"}, 40, 500)
    assert overlap(unseen.split(data, symbols=SYMBOLS, keep_names=keep_names)).rows == 0


def test_symbols_that_cannot_be_parted_are_refused():
    with pytest.raises(InputError, match="Leave out `keep_names`"):
        unseen.split(
            frame(["s1 s2", "s1 s3", "s1 s4"], list("aba")), symbols=SYMBOLS, keep_names=True
        )


def test_a_folder_never_holds_the_files_of_two_splits(tmp_path):
    rows = [{"text": f"s{2 * n} met s{2 * n + 1}", "label": "xy"[n % 2]} for n in range(20)]
    for keep_names, third in (
        (False, "mapping.json"),
        (True, "unplaced.jsonl"),
        (False, "mapping.json"),
    ):
        unseen.split(rows, tmp_path, symbols=r"s\d+", keep_names=keep_names)
        assert {path.name for path in tmp_path.iterdir()} == {
            "train.jsonl",
            "test.jsonl",
            "symbols.toml",
            third,
        }
    with pytest.raises(unseen.InputError, match="holds another split"):
        unseen.split(polars.DataFrame(rows), tmp_path, symbols=r"s\d+")


def stories(count):
    people = ["Nadia", "Victor", "Helen", "Samuel", "Priya"]
    return [
        {
            "story": story,
            "text": f"{people[story % 5]} owns {story} goats and {asked} hens. Is that many?",
            "label": "rare" if story < 2 else "yes" if asked else "no",
        }
        for story in range(count)
        for asked in range(3)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_group_stays_on_one_side_and_every_class_is_on_both(seed):
    result = unseen.split(stories(20), group="story", seed=seed)
    train, test = result.frames["train"], result.frames["test"]
    assert {row["story"] for row in train}.isdisjoint(row["story"] for row in test)
    assert {row["label"] for row in train} == {row["label"] for row in test}
    assert {row["text"].split()[0] for row in train}.isdisjoint(r["text"].split()[0] for r in test)


def test_a_class_that_cannot_be_on_both_sides_is_named():
    assert "rare" in unseen.split(stories(20)[3:], group="story").notes["classes"]


def test_no_claim_is_made_where_few_rows_have_symbols(run, tmp_path):
    rows = stories(2) + [{"text": f"Is {n} even?", "label": "yes"} for n in range(0, 80, 2)]
    data = write_csv(tmp_path / "few.csv", *([row[f] for row in rows] for f in ("text", "label")))
    status, out, _ = run("split", data, "--out", tmp_path / "halves")
    assert status == 0
    assert "Too few rows have symbols" in " ".join(out.split())
    train, test = (tmp_path / "halves" / f"{side}.csv" for side in ("train", "test"))
    rule = ("--symbols-file", tmp_path / "halves" / "symbols.toml")
    status, _, err = run("audit", train, "--test", test, *rule, "--fail-on", "overlap")
    assert status == 2
    assert "cannot be checked" in err


def test_the_rows_of_a_story_stay_on_one_side_and_an_instruction_joins_none():
    rows = [
        {"id": n, "story": f"s{n} went out, and met s{n + 50}.", "question": asked, "label": asked}
        for n in range(30)
        for asked in ("Who?", "Why?")
    ]
    train, test = unseen.split(rows, symbols=SYMBOLS).frames.values()
    assert len(test) == 12
    assert {row["id"] for row in train}.isdisjoint(row["id"] for row in test)
    instructed = [{"instruction": "Read this. " * 9, "input": row["story"]} for row in rows[::2]]
    result = unseen.split(instructed, symbols=SYMBOLS)
    assert (result.test_rows, result.doubts) == (6, ())
    assert unseen.split(rows, symbols=SYMBOLS, group="story").doubts == ()
