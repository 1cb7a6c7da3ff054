"""Are rows nearly the same, or the same but for their names, where no template explains it?"""

from collections.abc import Iterator

import numpy as np

from unseen.arrays import Bools, Ints, repeated
from unseen.commands.audit.findings import Finding
from unseen.commands.audit.outcome import Outcome
from unseen.commands.audit.subject import Subject
from unseen.words import counted

_TEMPLATED = "The rows share so much wording that they seem meant to be alike."
_REWORDED = "their names or in a few words"
_RESPELLED = "their capitals or in the order of their options"


def check(subject: Subject) -> Outcome:
    """Find the sets of near rows within the data, and between it and the test set.

    Rows from templates are meant to be alike, so they count only if they are one row respelled.
    """
    change = _REWORDED if subject.likeness else _RESPELLED
    findings: list[Finding] = []
    if likeness := subject.likeness or subject.respelled:
        items, copies, own = likeness.items, likeness.copies, len(subject.dataset.rows)
        firsts, is_new = np.flatnonzero(subject.is_first_copy), ~np.isin(copies[own:], copies[:own])
        findings += _within(subject, firsts[repeated(items[firsts])], items, change)
        findings += _across(subject, items[:own], items[own:], is_new, change)
    if not (subject.likeness or findings):
        return Outcome(notes={"near_duplicates": _TEMPLATED})
    return Outcome(findings=findings, checked=["near_duplicates"])


def _within(subject: Subject, rows: Ints, clusters: Ints, change: str) -> Iterator[Finding]:
    if sets := subject.sets_of(rows, clusters):
        yield Finding(
            "near_duplicates",
            f"{counted(len(rows), 'row')}, in {counted(len(sets), 'set')}, differ from one another "
            f"only in {change}.",
            "Keep the first of each set, unless they are meant as variants.",
            rows=subject.data_rows(rows),
            sets=sets,
            command=subject.advice.clean(),
            dropped=tuple(row for own in sets for row in own[1:]),
        )


def _across(
    subject: Subject, own: Ints, test: Ints, is_new: Bools, change: str
) -> Iterator[Finding]:
    """Report the test rows that nearly repeat a training row. `overlap` reports exact copies."""
    near = np.flatnonzero(np.isin(test, own) & is_new)
    if rows := subject.data_rows(np.flatnonzero(np.isin(own, test[near]))):
        yield Finding(
            "near_duplicates",
            f"The training file has {counted(len(near), 'row')} of the test file, changed only "
            f"in {change}, so their score can come from memory.",
            "Leave them out of the training file.",
            rows=rows,
            test_rows=tuple((near + 1).tolist()),
            command=subject.advice.clean(),
            dropped=rows,
        )
