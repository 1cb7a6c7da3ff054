"""A gate that is in doubt exits with 2, and `--force` alone replaces a file of the user's own."""

import json

import pytest

import unseen
from unseen.errors import InputError

from support.layouts import items
from support.sweeps import sweep_here


def written(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def test_a_run_that_was_cut_short_does_not_pass(run, tmp_path):
    scores = [{"id": item, "correct": item % 2} for item in range(400)]
    whole, cut = written(tmp_path / "a.jsonl", scores), written(tmp_path / "b.jsonl", scores[:40])
    status, out, _ = run("compare", whole, cut, "--fail-on", "worse", "--json")
    assert (status, [doubt["kind"] for doubt in json.loads(out)["doubts"]]) == (2, ["unpaired"])
    assert run("compare", whole, cut, "--fail-on", "worse", "--allow-missing")[0] == 0
    assert run("compare", whole, cut)[0] == 0


@pytest.mark.parametrize("others", [(), ("-1", "-2")])
def test_a_model_with_a_stock_answer_does_not_pass(run, tmp_path, others):
    data, prompts = written(tmp_path / "data.jsonl", items("plain", 12, 0)), tmp_path / "p.jsonl"
    unseen.probe(data, export=prompts)
    ids = [json.loads(line)["id"] for line in prompts.read_text("utf-8").splitlines()]
    said = dict(zip("12", others, strict=False))
    replies = [{"id": i, "prediction": said.get(i.split("-")[1], "Error 429")} for i in ids]
    answers = written(tmp_path / "answers.jsonl", replies)
    assert run("probe", data, "--predictions", answers)[0] == 0
    assert run("probe", data, "--predictions", answers, "--fail-on", "flips")[0] == 2


def test_scores_replace_another_file_only_by_force(tmp_path):
    def scored(**options):
        texts = [{"text": "a b c"}, {"text": "d e"}]
        return unseen.score(lambda own: [[-1.0]] * len(own), texts, save=mine, **options)

    mine = written(tmp_path / "mine.jsonl", [{"note": "keep"}])
    with pytest.raises(InputError):
        scored()
    assert "keep" in mine.read_text("utf-8")
    assert scored(force=True).loss.estimate == 1
    assert scored(force=True).resumed == 2


def test_a_sweep_replaces_another_table_only_by_force(tmp_path):
    spec, table = tmp_path / "sweep.toml", tmp_path / "table.csv"
    spec.write_text(
        'version = 1\n[[grid]]\ntask = "majority"\nwidth = 8\nheads = 1\nhead_width = 8\n'
        "steps = 1\nrows = 8\ntest_rows = 8\n",
        "utf-8",
    )
    table.write_text("mine\n", "utf-8")
    with pytest.raises(InputError, match="force"):
        sweep_here(spec, tmp_path)
    assert table.read_text("utf-8") == "mine\n"
    assert sweep_here(spec, tmp_path, force=True).runs == 1
    assert sweep_here(spec, tmp_path).cached == 1
