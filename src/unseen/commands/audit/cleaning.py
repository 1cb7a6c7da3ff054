"""A copy of the data without its faulty rows, which is audited in turn before it is written."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from unseen.commands.audit.checks import ROW_CHECKS
from unseen.commands.audit.files import AuditedFile, Files
from unseen.commands.audit.findings import KINDS
from unseen.commands.audit.outcome import Outcome
from unseen.data.records import Selection
from unseen.data.rewriting import rewritten
from unseen.data.writing import Contents
from unseen.errors import InputError
from unseen.options import names_in


@dataclass(frozen=True)
class Cleaned:
    """The files to write, and how many rows they leave out for each kind of fault or lead."""

    contents: Contents
    dropped: dict[str, int]


def cleaned(files: Files, outcomes: Iterable[Outcome], out: Path) -> Cleaned:
    """Drop rows until the copy, as it reads back, has none left to drop.

    A row is counted once, under the first of its kinds.
    """
    options, counts = files.options, Counter[str]()
    written = [file for file in files if file.split is None or files.cleans_all]
    kept = {file.split: list(range(len(file.examples.records))) for file in written}
    doomed = _doomed(outcomes, written, names_in(options.drop))
    while True:
        for file in written:
            rows, own = kept[file.split], doomed[file.split]
            kept[file.split] = [row for number, row in enumerate(rows, 1) if number not in own]
            counts.update(own.values())
            if not kept[file.split]:
                raise InputError(
                    f"Every row of {file.name} is faulty, so no copy was written. "
                    "Run the audit without `cleaned`, and check how the fields were read."
                )
        selections = [Selection.unedited(f.examples.records, kept[f.split]) for f in written]
        copy = rewritten(selections, out, force=options.force)
        if not counts:
            return Cleaned(copy.contents, {})
        read = {
            file.split: file.examples.like(records, options, with_strays=True)
            for file, records in zip(written, copy.records, strict=True)
        }
        again = files.with_examples(read | {None: read[None].labelled()})
        doomed = _doomed((check(again) for check in ROW_CHECKS), written, names_in(options.drop))
        if not any(doomed.values()):
            return Cleaned(copy.contents, {kind: counts[kind] for kind in KINDS if counts[kind]})


def _doomed(
    outcomes: Iterable[Outcome], written: list[AuditedFile], leads: set[str]
) -> dict[str | None, dict[int, str]]:
    """For each file that is written, the number of each row to drop, and the kind that drops it."""
    all_outcomes = list(outcomes)
    faults = [found for each in all_outcomes for found in each.findings]
    chosen = [found for each in all_outcomes for found in each.leads if found.kind in leads]
    doomed: dict[str | None, dict[int, str]] = {file.split: {} for file in written}
    for found in (*faults, *chosen):
        for row in found.dropped if found.dropped_from in doomed else ():
            doomed[found.dropped_from].setdefault(row, found.kind)
    return doomed
