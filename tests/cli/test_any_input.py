"""Whatever a file holds, the command gives a result or a clear error."""

import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import unseen
from unseen.data.creating import new_table_bytes

from support.samples import SYMBOLS, write_csv

TEXTS = ["s1 met s2", "s2 met s1 s2", "s3 met s1", "s1 met s3 s3"]
LABELS = ["x", "y", "x", "y"]
WORDS = ["", " ", "s1", "s2", "{a}", "{a} {b}", "{", "x", "(", r"\d+", "a*", "é", "\x1b", "zipf"]
words = st.sampled_from(WORDS)
numbers = st.sampled_from([-1, 0, 1, 2, 0.5, 1e300, 10**30, True])


def values(keys, leaves=words | numbers):
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | tables(keys, inner),
        max_leaves=6,
    )


def tables(keys, inner):
    return st.dictionaries(st.sampled_from(keys), inner, max_size=3)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def toml_file(path, document):
    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in document.items()))
    return path


@st.composite
def damaged(draw, content):
    """The bytes, with a few stretches replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.integers(0, 6))
        content = content[:start] + draw(st.binary(max_size=4)) + content[end:]
    return content


@pytest.fixture
def check(run):
    def check(*arguments):
        status, out, err = run(*arguments, "--json")
        assert (status == 0 and json.loads(out)) or (status == 2 and "error: " in err)

    return check


@pytest.fixture
def data(tmp_path):
    return write_csv(tmp_path / "data.csv", TEXTS, LABELS)


@pytest.mark.parametrize("suffix", [".csv", ".tsv.gz", ".json", ".jsonl", ".parquet", ".xlsx"])
@given(draws=st.data())
def test_a_damaged_table(check, tmp_path, suffix, draws):
    path = tmp_path / f"data{suffix}"
    content = new_table_bytes({"text": TEXTS, "label": LABELS}, path)
    if suffix == ".xlsx":  # damage to the archive itself would only ever fail its checksum
        whole, output = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
        with zipfile.ZipFile(output, "w") as book:
            for name in whole.namelist():
                part = whole.read(name)
                book.writestr(name, draws.draw(damaged(part)) if "sheet1" in name else part)
        path.write_bytes(output.getvalue())
    else:
        packed = gzip.compress(content, mtime=0) if suffix.endswith(".gz") else content
        path.write_bytes(draws.draw(damaged(packed)))
    check("rename", path, "--symbols", SYMBOLS, "--out", tmp_path / f"new{suffix}")


KEYS = ["text", "label", "m", "", "m.text"]
cells = words | numbers | st.sampled_from([None, float("nan"), "s1 \ud800", "\0 s2", "s1 met s2"])


@given(st.lists(st.fixed_dictionaries({"text": values(KEYS, cells), "label": cells}), max_size=4))
def test_any_records(check, tmp_path, records):
    (path := tmp_path / "data.json").write_text(
        json.dumps([{"text": "s1 s2", "label": 1}, *records])
    )
    check("audit", path, "--symbols", SYMBOLS, "--kernel", "equality")
    check("rename", path, "--symbols", SYMBOLS, "--out", tmp_path / "new.json")


lists = st.lists(words, max_size=3)
kinds = st.fixed_dictionaries(
    {}, optional={"symbols": lists, "pattern": words, "aliases": tables(WORDS, lists)}
)
rules = st.fixed_dictionaries(
    {"kinds": tables(["a", "symbols", ""], kinds)}, optional={"literal": lists}
) | tables(["kinds", "version", "literal"], values(["symbols", "pattern", "aliases"]))


@given(rules)
def test_any_symbols_file_or_pool(check, tmp_path, data, document):
    path, out = toml_file(tmp_path / "rule.toml", document), tmp_path / "new.csv"
    check("rename", data, "--symbols-file", path, "--out", out)
    check("rename", data, "--symbols", SYMBOLS, "--pool", path, "--out", out)


@given(st.binary(max_size=20) | st.lists(words).map("\n".join).map(str.encode))
def test_any_plain_list(check, tmp_path, data, content):
    (path := tmp_path / "list.txt").write_bytes(content)
    check("split", data, "--symbols-file", path, "--out", tmp_path / "a")
    check("split", data, "--symbols", SYMBOLS, "--pool", path, "--out", tmp_path / "a")


edits = st.lists(st.tuples(numbers, words, words), max_size=2)


@given(st.integers(0, 3), st.tuples(numbers, tables(KEYS, edits)) | values(KEYS))
def test_any_mapping(check, tmp_path, data, row, entry):
    files = unseen.rename(data, tmp_path / "new.csv", symbols=SYMBOLS, force=True).files
    path = tmp_path / "new.mapping.json"
    document = json.loads(path.read_text())
    document["rows"][row] = entry
    path.write_text(json.dumps(document))
    check("rename", files["data"], "--undo", path, "--out", tmp_path / "back.csv")


LAW = ["kind", "first", "size", "exponent", "probabilities", "symbols", "probability"]
TEMPLATE = ["text", "label", "weight", "abstraction", "substitutions"]


@given(
    tables(TEMPLATE, words | values(LAW)),
    st.just({}) | tables(LAW[:5], numbers | words | st.lists(numbers, max_size=3)),
)
def test_any_task(check, tmp_path, changes, law):
    templates = [{"text": "{a} is {b}", "label": "x"} | changes, {"text": "{a} {a}", "label": "y"}]
    path = toml_file(tmp_path / "task.toml", {"templates": templates, "law": law})
    check("sample", path, "--rows", 5, "--out", tmp_path / "rows.csv")
    check("certify", path, "--rows", 12, "--kernel", "equality")
