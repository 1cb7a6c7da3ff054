"""Results that would give a wrong verdict if they were taken as they stand."""

import gzip
import json

import pytest

import unseen
from unseen.commands.compare.logs.names import is_higher_better
from unseen.errors import InputError

from support.result_logs import INSPECT, P_VALUE, A, B
from support.samples import doubts
from support.text_cases import write_scores

EXPECTED = (10, pytest.approx(0.4), P_VALUE)


def table(scores, row=lambda i, x: {"id": i, "score": x}):
    return [row(i, x) for i, x in enumerate(scores)]


def figures(result):
    return result.documents, result.difference.estimate, result.p_value


@pytest.mark.parametrize(
    "row",
    [
        lambda i, x: {"id": str(i), "score": bool(x)},
        lambda i, x: {"id": f"{i:03}", "score": f"{100 * x}%"},
        lambda i, x: {"sampleId": float(i), "isCorrect": x, "numTokens": i},
        lambda i, x: {"id": i, "score": x, "max_score": 1, "confidence_score": 0.5},
        lambda i, x: {"doc_id": i, "metrics": {"acc": x}},
        lambda i, x: {"task_id": i, "completion_id": 0, "passed": x},
        lambda i, x: {"id": i, "task": f"Write function {i}.", "score": x},
    ],
)
def test_other_spellings_of_one_table(row):
    assert figures(unseen.compare(table(A), table(B, row))) == EXPECTED


def test_ids_that_differ_only_in_their_zeros_stay_apart():
    rows = [{"id": name, "score": 1} for name in ("1", "01", "001")]
    assert unseen.compare(rows, rows).documents == 3


def test_ids_pair_however_their_accents_are_stored():
    a, b = ([{"id": name, "score": 1}] for name in ("caf\u00e9", "cafe\u0301"))
    assert unseen.compare(a, b).documents == 1


def test_a_total_at_the_end_is_no_item():
    a, b = (
        [*table(s), {"id": "Total", "score": sum(s)}, {"id": "mean", "score": 0.5}] for s in (A, B)
    )
    assert figures(unseen.compare(a, b)) == EXPECTED


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (None, lambda i, x: {"id": i, "score": 100 * x}, "on one scale"),
        (None, lambda i, x: {"id": i, "score": f"{100 * x}" + "%" * (i % 2)}, "no % sign"),
        (None, lambda i, x: {"id": i, "loss": x}, "share no metric"),
        (None, lambda i, x: {"id": i // 2, "model_name": f"m{i % 2}", "score": x}, "mixes the"),
        (None, lambda i, x: {"doc_id": i // 2, "question_id": i, "score": x}, "what an item is"),
        (
            lambda i, x: {"id": i, "question_id": 9 - i, "score": x},
            lambda i, x: {"question_id": 9 - i, "score": x},
            "has both columns",
        ),
        (
            lambda i, x: {"id": i, "task": "law", "score": x},
            lambda i, x: {"id": i, "task": "art", "score": x},
            "the same tasks",
        ),
        (
            lambda i, x: {"id": i, "label": 1, "prediction": x},
            lambda i, x: {"id": i, "label": 1, "prediction": x},
            "is a score by its name",
        ),
        (
            lambda i, x: {"doc_id": i, "doc": {"question": f"Q{i}"}, "acc": x},
            lambda i, x: {"doc_id": 9 - i, "doc": {"question": f"Q{i}"}, "acc": x},
            "has another id in B",
        ),
    ],
)
def test_results_that_are_refused(a, b, words):
    with pytest.raises(InputError, match=words):
        unseen.compare(table(A, a) if a else table(A), table(B, b))


def test_ids_that_count_from_another_number_are_found_out_by_the_questions():
    a = table(A, lambda i, x: {"id": i, "question": f"Q{i}?", "accuracy": x})
    b = table(B, lambda i, x: {"id": i + 1, "question": f"Q{i}?", "correct": x})
    with pytest.raises(InputError, match="`id='question'`"):
        unseen.compare(a, b)
    assert figures(unseen.compare(a, b, id="question")) == EXPECTED


@pytest.mark.parametrize(
    ("row", "topic"),
    [
        (lambda i, x: {"id": i, "question": f"Other {i}", "score": x}, "questions"),
        (lambda i, x: {"id": i, "score": 1 + 4 * x}, "scales"),
        (lambda i, x: {"id": i, "score": x if i else -1}, "minus one B"),
        (lambda i, x: {"id": i // 2, "variant": "xy"[i % 2], "score": x}, "ids"),
        (lambda i, x: {"id": i, "question_id": i // 2, "score": x}, "ids"),
    ],
)
def test_lesser_doubts_are_told(row, topic):
    a = table(A, lambda i, x: {"id": i, "question": f"Q{i}", "score": x})
    assert topic in unseen.compare(a, table(B, row)).notes
    assert topic not in unseen.compare(a, table(B)).notes


def test_rulers_minus_one_is_no_score_in_a_table():
    a, b = (table(s, lambda i, x: {"id": i, "4096": x if i < 5 else -1}) for s in (A, B))
    [found] = unseen.compare(a, b).metrics
    assert (found.documents, found.a.estimate) == (5, 1)


def test_ids_that_start_again_in_each_language_of_a_task():
    def row(i, x):
        return {"id": i % 5, "task": "sums", "lang": ("de", "en")[i // 5], "score": x}

    result = unseen.compare(table(A, row), table(B, row))
    assert (result.tasks, figures(result)) == (("sums / de", "sums / en"), EXPECTED)


def test_b_cannot_pass_by_leaving_out_what_it_fails(tmp_path, run):
    right = [1] * 300
    a, some_wrong = table(right), [i % 3 > 0 for i in range(300)]
    blank = table(some_wrong, lambda i, x: {"id": i, "score": x or None})
    for b in (blank, [row for row in blank if row["score"]]):
        for margin in (None, 0.05):
            result = unseen.compare(a, b, no_worse_than=margin)
            assert (result.b_fails, "100 items" in result.gaps[0]) == (True, True)
    cut_short = unseen.compare(a[::-1], a[:200], no_worse_than=0.05)
    assert (cut_short.gate.status, cut_short.no_worse.verdict) == (2, "unclear")
    assert not unseen.compare(a[::-1], a[:200], no_worse_than=0.05, allow_missing=True).b_fails
    files = write_scores(tmp_path / "a.csv", right), write_scores(tmp_path / "b.csv", [1, "", 1])
    status, out, _ = run("compare", *files, "--fail-on", "worse")
    assert (status, "B's results are incomplete" in out) == (1, True)


def test_b_cannot_pass_on_a_metric_that_it_left_empty():
    a = table(A, lambda i, x: {"id": i, "acc": x, "f1": x})
    b = [row | {"f1": None} for row in a]
    assert unseen.compare(a, b).b_fails
    assert not unseen.compare(a, b, metric="acc").b_fails


def test_the_direction_that_a_name_tells():
    lower = "hallucination_rate failed evalLoss elapsed_s attack_success_rate match_time rank"
    higher = "error_free time_accuracy reciprocal_rank pass@1 exactMatch"
    assert {is_higher_better(name) for name in lower.split()} == {False}
    assert {is_higher_better(name) for name in higher.split()} == {True}
    assert is_higher_better("not_correct") is None
    rows = table(A, lambda i, x: {"id": i, "filter": "strict", "slips": x})
    assert "'slips'" in doubts(unseen.compare(rows, rows))["guessed_direction"]
    assert unseen.compare(rows, rows).gate.status == 2
    told = unseen.compare(rows, rows, lower_is_better="slips,strict")
    assert (told.metrics[0].higher_is_better, told.gate.status) == (False, 0)
    with pytest.raises(InputError, match="in both"):
        unseen.compare(rows, rows, lower_is_better="slips", higher_is_better="Slips")


@pytest.mark.parametrize(
    ("files", "tasks"),
    [
        (["art/scores.csv", "law/scores.csv"], ("art", "law")),
        (["art/run1/results.csv", "law/results_2.csv"], ("art", "law")),
        (["mmlu.art.csv", "mmlu.law.csv"], ("mmlu.art", "mmlu.law")),
        (["4096/scores.csv", "8192/scores.csv"], ("4096", "8192")),
        (["run1/law.csv", "run2/law.csv"], ()),
        (["law_seed1.csv", "law_seed2.csv"], ()),
        (["law.csv", "law (1).csv"], ()),
        (["seed_1/scores.csv", "seed_2/scores.csv"], ()),
    ],
)
def test_a_folders_files_are_tasks_or_runs(tmp_path, files, tasks):
    for side, scores in (("a", A), ("b", B)):
        for name in files:
            write_scores(tmp_path / side / name, scores)
    result = unseen.compare(tmp_path / "a", tmp_path / "b")
    assert (result.tasks, result.documents) == (tasks, 10 * (len(tasks) or 1))


def test_the_overall_figure_leaves_out_a_task_on_another_scale(tmp_path):
    for side, scores in (("a", A), ("b", B)):
        for task, scale in (("art", 1), ("chat", 10), ("law", 1)):
            write_scores(tmp_path / side / f"{task}.csv", [scale * x for x in scores])
    result = unseen.compare(tmp_path / "a", tmp_path / "b")
    assert (result.metrics[0].documents, result.difference.estimate) == (20, 0.4)
    assert "'chat'" in result.notes["overall"]


def test_an_inspect_task_with_other_arguments_and_samples_is_another_task(tmp_path):
    log = json.loads(gzip.decompress((INSPECT / "double_a.json.gz").read_bytes()))

    def write(name, arguments, ending):
        samples = [sample | {"input": sample["input"] + ending} for sample in log["samples"]]
        changed = {"eval": log["eval"] | {"task_args": arguments}, "samples": samples}
        (tmp_path / name).write_text(json.dumps(log | changed))
        return unseen.compare(tmp_path, tmp_path)

    write("1.json", {"subject": "art"}, " in art")
    assert write("2.json", {"subject": "art", "seed": 2}, " in art").documents == 8
    result = write("2.json", {"subject": "law"}, " in law")
    assert (result.tasks, result.documents) == (("double(subject=art)", "double(subject=law)"), 16)
    with pytest.raises(InputError, match="one id to different inputs"):
        write("2.json", {"subject": "art"}, " in law")
