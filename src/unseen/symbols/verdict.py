"""The audit's answer in plain words."""

import numpy as np

from unseen.symbols.diagnosis import explain_failures
from unseen.symbols.diversity import Diversity
from unseen.symbols.labels import Labels
from unseen.symbols.margins import TIE, Margins
from unseen.symbols.results import Finding, Verdict
from unseen.symbols.templates import TemplatedRows


def counted(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def census_findings(rows: TemplatedRows, labels: Labels | None) -> list[Finding]:
    """What the templates and labels show before anything is fitted."""
    findings = []
    if labels is not None and len(labels.classes) == 1:
        cause = f"There is one class only: every row has the label “{labels.names[0]}”."
        findings.append(Finding("one_class", cause, "Add rows with another label."))
    if labels is not None and (mixed := _mixed_templates(rows, labels)):
        findings.append(
            Finding(
                "mixed_labels",
                "Rows that differ only in their symbols have different labels, so no rule that "
                "ignores names gets them all right. Margins are for the commonest label.",
                "Correct the labels, or keep literal the words that decide them.",
                mixed,
            )
        )
    if len(rows.templates) == len(rows):
        findings.append(
            Finding(
                "no_repeated_template",
                "Every row is its own template, so a model can succeed by memorizing each one.",
                "If the rows do come from templates, treat more of the varying words as symbols.",
            )
        )
    return findings


def judge(
    rows: TemplatedRows, labels: Labels, diversity: Diversity, margins: Margins, model: str
) -> tuple[Verdict, list[Finding]]:
    """The verdict, and why templates fail. `model` says in words what was fitted."""
    total = len(rows.templates)
    mixed = np.array(_mixed_templates(rows, labels), int)
    wrong = np.setdiff1d(np.flatnonzero(margins.fresh <= TIE), mixed)
    failing = np.union1d(wrong, mixed)
    scope = (
        f"This verdict is about {model} fitted to these rows. A larger or fully trained model "
        "may do better or worse."
    )
    if len(failing):
        summary = (
            f"{len(failing):,} of {counted(total, 'template')} would fail on new names "
            f"({rows.counts[failing].sum():,} of {counted(len(rows), 'row')})."
        )
        findings = explain_failures(rows, labels, diversity, margins, wrong)
        return Verdict("fails", summary, scope, tuple(failing.tolist())), findings
    proved = int((margins.certified > 0).sum())
    summary = f"All {counted(total, 'template')} hold on new names ({proved:,} also certified)."
    return Verdict("holds", summary, scope), []


def no_verdict(reason: str) -> Verdict:
    """The verdict when there are no margins."""
    scope = (
        "The templates and collisions are counted exactly. No frozen one-layer transformer was "
        "fitted to these rows."
    )
    return Verdict("not_assessed", f"No verdict, as the margins were skipped. {reason}", scope)


def _mixed_templates(rows: TemplatedRows, labels: Labels) -> tuple[int, ...]:
    pairs = np.unique(rows.template_ids * len(labels.classes) + labels.ids)
    return tuple(np.flatnonzero(np.bincount(pairs // len(labels.classes)) > 1).tolist())
