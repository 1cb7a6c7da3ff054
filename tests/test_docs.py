"""The manual's commands and snippets run, and what it shows and names is real."""

import re
import shlex
from pathlib import Path

import pytest

from unseen import theory
from unseen.symbols.symbols_file import read_symbols_file

from generators import generate
from samples import write_csv

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda p: p.name
)
def test_commands_and_snippets_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("data.csv", "test.csv")):
        data = generate("german", 60, seed)
        write_csv(tmp_path / name, data.texts, data.labels)
    (tmp_path / "task.toml").write_text(blocks(ROOT / "docs" / "tasks.md", "toml")[0], "utf-8")
    for line in "".join(blocks(page, "sh")).splitlines():
        # Plans take a minute each, and have tests of their own.
        if line.startswith("unseen ") and not line.startswith("unseen plan"):
            status, _, err = run(*shlex.split(line, comments=True)[1:])
            assert status == ("--fail-on" in line), err
    for snippet in blocks(page, "python"):
        exec(snippet, {})


def test_the_readme_shows_real_output(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    [shown] = blocks(ROOT / "README.md", "text")
    printed = run("audit")[1].splitlines()
    assert [line for line in shown.splitlines()[1:] if line != "…" and line not in printed] == []


def test_the_example_symbols_file_reads(tmp_path):
    (tmp_path / "symbols.toml").write_text(blocks(ROOT / "docs" / "data.md", "toml")[0], "utf-8")
    assert read_symbols_file(tmp_path / "symbols.toml").split("Annie in Ann Arbor")[1::2] == [
        "Annie"
    ]


def test_the_table_of_statements_names_real_code():
    text = (ROOT / "docs" / "paper.md").read_text("utf-8")
    assert set(re.findall(r"`theory\.(\w+)`", text)) <= set(theory.__all__)
    for name in re.findall(r"`([\w/]+\.py)`", text):
        assert any(
            (ROOT / base / name).is_file() for base in ("src/unseen/symbols", "tests", "examples")
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8")):
        text = (page.parent / target if target else page).read_text("utf-8", "replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
