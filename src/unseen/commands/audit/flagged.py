"""The rows that findings name: as a report shows them, and as a table of flagged rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from unseen.commands.audit.files import AuditedFile
from unseen.commands.audit.findings import KINDS, Finding
from unseen.commands.audit.result import ShownRow
from unseen.data.creating import new_table_bytes
from unseen.data.examples import Examples
from unseen.data.files import file_format

_COLUMNS = ("row", "file", "kinds", "reasons", "text", "label")
_SHOWN_PARTNERS = 5
_FORMULA = re.compile(r"(?=[=+\-@\t\r])(?![+-]?[\d.,]+$)")


def shown_rows(examples: Examples | None, rows: Iterable[int]) -> dict[int, ShownRow]:
    """The text and the label of some data rows, which are counted from 1."""
    if examples is None or not (wanted := set(rows)):
        return {}
    labels = examples.labels
    return {
        row + 1: ShownRow(examples.line(index), labels[index] if labels else "")
        for index, row in enumerate(examples.rows)
        if row + 1 in wanted
    }


def flagged_bytes(
    findings: Sequence[Finding], leads: Sequence[Finding], files: Iterable[AuditedFile], path: Path
) -> bytes:
    """A table with one line for each row that a finding or a lead names."""
    lines: list[tuple[int | str, ...]] = []
    for file in files:
        side, examples = file.split or "data", file.examples
        reasons: dict[int, dict[str, str]] = defaultdict(dict)
        for prefix, found in (("Lead: ", leads), ("", findings)):
            for finding in found:
                own = _partners(finding)
                for row in _named_in(finding, file.split):
                    reason = KINDS[finding.kind].reason + own.get(row, "")
                    reasons[row][finding.kind] = prefix + reason
        for row, shown in shown_rows(examples, reasons).items():
            texts = [shown.text, shown.label]
            if file_format(path) in (".csv", ".tsv"):  # a spreadsheet would run =1+1
                texts = ["'" * bool(_FORMULA.match(text)) + text for text in texts]
            lines.append(
                (row, side, ",".join(reasons[row]), " ".join(reasons[row].values()), *texts)
            )
    columns = {name: [line[at] for line in lines] for at, name in enumerate(_COLUMNS)}
    return new_table_bytes(columns, path)


def _partners(finding: Finding) -> dict[int, str]:
    """For each row of a set, a sentence that names a few of the others."""
    return {
        row: f" See row {', '.join(str(o) for o in rows[: _SHOWN_PARTNERS + 1] if o != row)}."
        for rows in finding.sets
        for row in rows
    }


def _named_in(finding: Finding, split: str | None) -> Iterable[int]:
    """The rows of the data, or of one other split, that a finding names."""
    if split is None:
        return finding.rows
    if split == finding.split:
        return finding.test_rows
    return finding.dropped if split == finding.dropped_from else ()
