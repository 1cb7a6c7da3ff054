"""Each source gives the same audit, and gets back what it gave: its kind, types and metadata."""

import io
import json
import subprocess
import sys
from decimal import Decimal

import datasets
import pandas
import polars
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import feather, parquet

import unseen
from unseen import InputError
from unseen.data.creating import new_table_bytes

from support.samples import SAME_DIFFERENT, SYMBOLS, cells_of, from_templates, write_csv

TEXTS, LABELS = from_templates(SAME_DIFFERENT, 20, 30)
ROWS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
FEATURES = datasets.Features(
    {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["same", "different"])}
)


def audit(data, **options):
    return unseen.audit(data, **{"symbols": SYMBOLS, "kernel": "equality"} | options)


def dataset(rows=ROWS):
    return datasets.Dataset.from_list(rows, features=FEATURES)


def splits():
    return datasets.DatasetDict(train=dataset(ROWS[:14]), test=dataset(ROWS[14:]))


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "make",
    [
        list,
        pa.Table.from_pylist,
        dataset,
        lambda rows: dataset(rows[::-1]).select(range(19, -1, -1)),
    ],
)
def test_data_in_memory_comes_back_as_it_went_in(make):
    data = make(ROWS)
    assert audit(data).templates == audit(polars.DataFrame(ROWS)).templates
    renamed = unseen.rename(data, symbols=SYMBOLS)
    parts = unseen.split(data, symbols=SYMBOLS).frames
    assert {type(each) for each in (renamed.frame, *parts.values())} == {type(data)}
    assert getattr(renamed.frame, "features", FEATURES) == FEATURES
    assert audit(renamed.frame, symbols=renamed.rule).classes == ("different", "same")
    assert set(cells_of(renamed.frame)["text"]).isdisjoint(TEXTS)
    assert cells_of(data)["text"] == TEXTS


def test_a_class_label_of_minus_one_is_no_label():
    assert audit(dataset([*ROWS, {"text": "s1 s2 s1", "label": -1}])).rows == 20


def test_a_probe_takes_a_class_by_its_name_or_its_number():
    for answers in (["same", "different"], [0, 1]):

        def model(prompts, answers=answers):
            return [answers[text.split()[0] != text.split()[2]] for text in prompts]

        assert unseen.probe(dataset(), model, symbols=SYMBOLS, copies=1).accuracy == 1


def test_the_splits_of_a_dataset_dict():
    result = audit(splits())
    assert (result.rows, result.overlap.test_rows) == (14, 6)
    assert (audit(splits(), split="test").rows, audit(splits(), split="test").overlap) == (6, None)
    renamed = unseen.rename(splits(), symbols=SYMBOLS, copies=2).frame
    assert (type(renamed), renamed.num_rows) == (datasets.DatasetDict, {"train": 28, "test": 12})
    assert unseen.score(lambda texts: [[-1.0]] * len(texts), splits()).documents == 6
    with pytest.raises(InputError, match="the splits 'train', 'test'"):
        audit(splits(), split="dev")


def test_a_saved_dataset_is_written_as_one(tmp_path):
    splits().save_to_disk(tmp_path / "old", num_shards={"train": 3, "test": 1})
    old = datasets.load_from_disk(tmp_path / "old")
    old["train"].map(lambda row: {"more": 1})  # leaves a cache file among the shards
    files = unseen.rename(tmp_path / "old", tmp_path / "new", symbols=SYMBOLS, copies=2).files
    new = datasets.load_from_disk(tmp_path / "new")
    assert (new.num_rows, new["test"].features) == ({"train": 28, "test": 12}, FEATURES)
    unseen.rename(tmp_path / "new", tmp_path / "back", undo=files["mapping"])
    assert datasets.load_from_disk(tmp_path / "back")["train"][:] == old["train"][:]
    files = unseen.split(
        tmp_path / "old", tmp_path / "halves", symbols=SYMBOLS, test_share=0.1
    ).files
    assert [len(datasets.load_from_disk(files[part])) for part in ("train", "test")] == [12, 2]


def test_a_folder_of_shards(tmp_path):
    (folder := tmp_path / "old").mkdir()
    for name, rows in {"a-0": ROWS[:8], "a-1": [], "a-2": ROWS[8:]}.items():
        write_csv(folder / f"{name}.csv", *([row[key] for row in rows] for key in ROWS[0]))
    (folder / "stats.json").write_text('{"rows": 20}')
    assert audit(folder).templates == audit(ROWS).templates
    unseen.rename(folder, tmp_path / "new", symbols=SYMBOLS)
    written = sorted(path.name for path in (tmp_path / "new").iterdir())
    assert written == ["a-0.csv", "a-2.csv", "stats.json"]
    (tmp_path / "new" / "a-9.csv").write_text("text,label\n")
    for out, cause in (
        ("new", "part of the output"),
        ("old/in", "lies in the input"),
        ("x.csv", "a folder"),
    ):
        with pytest.raises(InputError, match=cause):
            unseen.rename(folder, tmp_path / out, symbols=SYMBOLS)
    (folder / "b.csv").write_text("other\nx\n")
    with pytest.raises(InputError, match="different columns"):
        audit(folder)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.jsonl", "a.parquet", "a.xlsx"])
def test_piped_input_is_read_by_its_content(name, run_json, monkeypatch, tmp_path):
    content = new_table_bytes({"text": TEXTS, "label": LABELS}, tmp_path / name)

    def pipe():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))

    pipe()
    assert run_json("rename", "-", "--symbols", SYMBOLS, "--out", tmp_path / name)["rows"] == 20
    assert cells_of(tmp_path / name)["label"] == LABELS
    pipe()
    assert unseen.score(lambda texts: [[-1.0]] * len(texts), "-").documents == 20


def test_no_source_imports_datasets(tmp_path):
    dataset().save_to_disk(tmp_path)
    code = "import sys, unseen; unseen.audit(sys.argv[1], max_templates=0); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert "unseen.data.sources.arrow" in done.stdout.split()
    assert "datasets" not in done.stdout.split()


def test_parquet_keeps_its_schema_and_times_that_python_cannot_hold(tmp_path):
    far = pa.array([2**62] * 20, pa.timestamp("us", "Europe/Paris"))
    inner = pa.StructArray.from_arrays([pa.array(TEXTS), far], ["text", "until"])
    table = pa.table({"row": inner, "label": LABELS, "until": far}, metadata={"licence": "MIT"})
    parquet.write_table(table, tmp_path / "a.parquet")
    unseen.rename(tmp_path / "a.parquet", tmp_path / "b.parquet", symbols=SYMBOLS)
    new = parquet.read_table(tmp_path / "b.parquet")
    assert new.schema.equals(table.schema, check_metadata=True)
    assert new["until"].equals(table["until"])
    assert new.flatten()["row.until"].equals(table["until"])
    assert set(new.flatten()["row.text"].to_pylist()).isdisjoint(TEXTS)


def test_a_renamed_enum_can_be_read_again(tmp_path):
    names = polars.Series(["s1", "s2"], dtype=polars.Enum(["s1", "s2"]))
    polars.DataFrame({"text": ["s1 or s2"] * 2, "label": names}).write_parquet(
        tmp_path / "a.parquet"
    )
    unseen.rename(tmp_path / "a.parquet", tmp_path / "b.parquet", symbols=SYMBOLS)
    (first, one), (second, other) = polars.read_parquet(tmp_path / "b.parquet").rows()
    assert (one, other) == (first.split()[0], second.split()[2])


def arrow_file(path, rows, write):
    write(pa.Table.from_pylist(rows), path)
    return path


def text_file(path, text):
    path.write_text(text, "utf-8")
    return path


def json_lines(path):
    return list(map(json.loads, path.read_text("utf-8").split("\n")[:-1]))


# How to make each source from records, and how to get records from what comes out.
SOURCES = {
    "a.jsonl": (lambda path, rows: text_file(path, lines(rows)), json_lines),
    "a.json": (
        lambda path, rows: text_file(
            path, json.dumps({"rows": rows}, indent=1, ensure_ascii=False)
        ),
        lambda path: json.loads(path.read_text("utf-8"))["rows"],
    ),
    "a.parquet": (
        lambda path, rows: arrow_file(path, rows, parquet.write_table),
        lambda path: parquet.read_table(path).to_pylist(),
    ),
    "a.arrow": (
        lambda path, rows: arrow_file(path, rows, feather.write_feather),
        lambda path: feather.read_table(path).to_pylist(),
    ),
    "dicts": (lambda _, rows: rows, list),
    "table": (lambda _, rows: pa.Table.from_pylist(rows), lambda table: table.to_pylist()),
    "dataset": (
        lambda _, rows: datasets.Dataset(pa.Table.from_pylist(rows)),
        lambda d: d.to_list(),
    ),
    "polars": (lambda _, rows: polars.DataFrame(rows), polars.DataFrame.to_dicts),
    "pandas": (lambda _, rows: pandas.DataFrame(rows), lambda frame: frame.to_dict("records")),
}
PIECES = [
    "Ann",
    "Zoë",
    "Zoe\u0308",
    "12.50",
    " ",
    "\n",
    "\r",
    '"',
    "\\",
    ",",
    "\u2029",
    "😀",
    "_x000D_",
]
PROSE = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda parts: "Ann " + "".join(parts))
SCALARS = [PROSE, st.integers(-9, 9), st.booleans(), st.floats(-9, 9)]
# A shape is a strategy for values of one type, as a typed format needs in all rows.
SHAPES = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: (
        inner.map(lambda shape: st.lists(shape, min_size=1, max_size=2))
        | st.dictionaries(st.sampled_from("pq"), inner, min_size=1).map(st.fixed_dictionaries)
    ),
    max_leaves=4,
)
NAMES = r"\b(?:Ann|Zoë|\d\d\.\d\d)\b"


@st.composite
def nested_records(draw):
    turns = st.lists(
        st.fixed_dictionaries({"role": st.just("user"), "content": PROSE}), min_size=1, max_size=2
    )
    shapes = {"messages": turns, "more": draw(SHAPES), "label": st.just(47.25)}
    rows = draw(st.lists(st.fixed_dictionaries(shapes), min_size=1, max_size=3))
    return [
        row | {"messages": [*row["messages"], {"role": "user", "content": "47.25"}]} for row in rows
    ]


def types_of(value):
    if isinstance(value, dict):
        return {key: types_of(held) for key, held in value.items()}
    return list(map(types_of, value)) if isinstance(value, list) else type(value)


@pytest.mark.parametrize("name", SOURCES)
@settings(max_examples=25)
@given(nested_records(), st.integers(1, 2))
def test_renaming_and_undoing_gives_back_every_value_with_its_type(tmp_path, name, rows, copies):
    make, records_of = SOURCES[name]
    is_file, suffix = (
        "." in name,
        {"dicts": "a.jsonl"}.get(name, name if "." in name else "a.parquet"),
    )
    out, back = tmp_path / f"new-{suffix}", tmp_path / f"back-{suffix}"
    renamed = unseen.rename(make(tmp_path / name, rows), out, symbols=NAMES, copies=copies)
    new = out if is_file else renamed.frame
    assert types_of(records_of(new)) == types_of(rows * copies)
    for row in records_of(new):
        assert row["label"] == float(row["messages"][-1]["content"]) != 47.25
        assert not row["messages"][0]["content"].startswith("Ann ")
    undone = unseen.rename(new, back, undo=renamed.files["mapping"])
    restored = records_of(back if is_file else undone.frame)
    assert (restored, types_of(restored)) == (rows, types_of(rows))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
@settings(max_examples=25)
@given(st.lists(st.tuples(PROSE, PROSE.map("{}\uffff\x01".format)), min_size=1, max_size=3))
def test_flat_formats_give_back_every_cell(tmp_path, name, rows):
    columns = dict(zip(("text", "why"), map(list, zip(*rows, strict=True)), strict=True))
    (data := tmp_path / name).write_bytes(new_table_bytes(columns, data))
    assert cells_of(data) == columns
    files = unseen.rename(data, tmp_path / f"new-{name}", symbols=NAMES, copies=2).files
    unseen.rename(files["data"], tmp_path / f"back-{name}", undo=files["mapping"])
    assert cells_of(tmp_path / f"back-{name}") == columns


def test_a_decimal_stays_one_and_a_word_cannot_replace_it():
    table = pa.table({"text": ["pick 12.25 or 34.75"], "label": [Decimal("12.25")]})
    new = unseen.rename(table, symbols=r"\d+\.\d+").frame
    assert new.schema == table.schema
    assert str(new["label"][0]) == new["text"][0].as_py().split()[1]
    with pytest.raises(InputError, match="cannot replace"):
        unseen.rename([{"text": "True or s1", "label": True}], symbols="True")
