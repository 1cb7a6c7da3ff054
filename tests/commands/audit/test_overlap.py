from itertools import product

import numpy as np
import polars
import pytest

import unseen

from support.generators import generate
from support.samples import (
    HITTING_SYMBOLS,
    MAJORITY,
    PUBLIC_DATA,
    QUICK_KERNEL,
    SAME_DIFFERENT,
    SYMBOLS,
    frame,
    from_templates,
    needs_public_data,
)


def overlap(train, test, symbols=SYMBOLS):
    return unseen.audit(
        train, test=test, symbols=symbols, kernel=QUICK_KERNEL, margins="always"
    ).overlap


def test_counts_by_hand():
    train = frame(["s1 a s2", "s2 b", "x1 b", "@x2 c"], list("pqqp"))
    texts = ["s1  a s2", "s1 a s2", "s2 a s1", "s9 b", "@x1 d", "s8 x2", "s7 new"]
    found = overlap(train, frame(texts, list("pppqqqq")), HITTING_SYMBOLS)
    assert (found.rows, found.templates, found.symbols) == (2, 2, 2)
    assert (found.test_rows, found.test_templates, found.test_symbols) == (7, 5, 6)
    assert (found.colliding_accuracy.count, found.fresh_accuracy.count) == (5, 2)


@pytest.mark.parametrize("templates", [SAME_DIFFERENT, MAJORITY])
def test_accuracies_are_the_classifiers(templates):
    train, test = from_templates(templates, 48, 30), from_templates(templates, 200, 60, seed=1)
    found = overlap(frame(*train), frame(*test))
    model = unseen.FreshSymbolClassifier(SYMBOLS, kernel=QUICK_KERNEL).fit(*train)
    right = model.predict(test[0]) == np.array(test[1])
    known = {symbol for text in train[0] for symbol in text.split()}
    colliding = np.array([bool(known & set(text.split())) for text in test[0]])
    assert found.colliding_accuracy.estimate == pytest.approx(right[colliding].mean())
    assert found.fresh_accuracy.estimate == pytest.approx(right[~colliding].mean())


def test_a_test_file_without_labels_has_counts_only():
    found = overlap(frame(["s1 a", "s2 b"], ["p", "q"]), polars.DataFrame({"TEXT": ["s1 a"]}))
    assert (found.rows, found.colliding_accuracy) == (1, None)


def test_discovery_finds_the_test_files_own_names():
    data = generate("liars", 200)
    test = frame([text.replace("Inga", "Brunhilde") for text in data.texts], data.labels)
    found = overlap(frame(data.texts, data.labels), test, symbols=None)
    assert (found.templates, found.test_templates) == (8, 8)
    assert (found.symbols, found.test_symbols) == (8, 9)


@needs_public_data
def test_babi_before_and_after_a_split(tmp_path):
    train, test = PUBLIC_DATA / "babi_qa4_train.csv", PUBLIC_DATA / "babi_qa4_test.csv"
    before = unseen.audit(train, test=test, max_templates=0).overlap
    assert (before.rows, before.symbols) == (134, 6)
    files = unseen.split(train, tmp_path).files
    after = unseen.audit(
        files["train"], test=files["test"], symbols_file=files["symbols"], max_templates=0
    ).overlap
    assert (after.rows, after.symbols, after.colliding_rows, after.test_rows) == (0, 0, 0, 200)
    assert after.templates == after.test_templates


def errands(count):
    draw = np.random.default_rng(0)
    names = ["Helen", "Kevin", "Irene", "Brian", "Laura", "Peter", "Nancy", "Simon"]
    things = ["basket", "ladder", "kettle", "guitar", "camera", "clock", "lamp", "sofa"]
    verbs = ["sold", "fixed", "borrowed", "dropped", "painted", "carried"]
    endings = ["after the storm", "on a whim", "before dinner", "without asking", "while it rained"]
    stories = list(product(names, verbs, things, endings))
    return [
        {
            "context": "{} {} the {} {}.".format(*stories[n]),
            "question": "What happens next?",
            "choices": [str(each) for each in draw.permutation(["a nap", "a walk", "a meal"])],
            "label": int(draw.integers(3)),
        }
        for n in draw.permutation(len(stories))[:count]
    ]


def test_words_that_a_split_leaves_alone_are_not_shared_names():
    halves = unseen.split(errands(200)).frames
    result = unseen.audit(halves["train"], test=halves["test"])
    assert "basket" in result.symbol_list
    assert (result.overlap.symbols, result.overlap.conclusive) == (0, True)


def test_rows_can_be_compared_where_names_are_shared_or_absent():
    rows = errands(60)
    assert unseen.audit(rows[:40], test=rows[40:]).conditions & {"overlap", "shared_rows"} == {
        "overlap"
    }
    assert "shared_rows" in unseen.audit(rows[:40], test=rows[39:]).conditions


def test_a_copy_in_lower_case_or_with_its_options_turned_is_found_among_rows_that_are_alike():
    rows = errands(120)
    turned = rows[0] | {"choices": rows[0]["choices"][::-1], "label": 2 - rows[0]["label"]}
    lowered = rows[1] | {"context": rows[1]["context"].lower()}
    rekeyed = turned | {"label": (turned["label"] + 1) % 3}
    assert "near_duplicates" not in unseen.audit([*rows, rekeyed]).checked
    within = unseen.audit([*rows, turned, lowered]).leads
    assert [f.sets for f in within if f.kind == "near_duplicates"] == [((1, 121), (2, 122))]
    across = unseen.audit(rows, test=[turned, lowered])
    shared = [f for f in (*across.faults, *across.leads) if f.shares_rows]
    assert [(f.kind, f.test_rows) for f in shared] == [("overlap", (1,)), ("near_duplicates", (2,))]


@pytest.mark.parametrize("fields", [1, 2])
def test_new_questions_on_a_passage_of_training_are_pointed_out(fields):
    stories = [row["context"] for row in errands(24)]
    passages = [" ".join(stories[n : n + 6]) for n in range(0, 24, 6)]
    questions = ["Who came first?", "What broke?", "How did it end?", "Was it raining?"]
    rows = [
        {"text": f"{passage} {asked}"} if fields == 1 else {"passage": passage, "question": asked}
        for passage, asked in product(passages, questions)
    ]
    notes = unseen.audit(rows[:10], test=rows[10:]).notes
    assert notes["passages"].startswith("2 of the test file's 6 rows")
    assert "passages" not in unseen.audit(rows[:8], test=rows[8:]).notes
    untouched, tested = unseen.split(rows, kinds="people", test_share=0.25).frames.values()
    assert len(tested) == 4
    assert sum(any(passage in str(row) for row in untouched) for passage in passages) == 3
