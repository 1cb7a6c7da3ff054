"""What each check of an audit gives back, and its share of the false alarms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from unseen.commands.audit.findings import Finding
from unseen.commands.audit.result import Baseline
from unseen.doubts import Doubt
from unseen.settings import FALSE_ALARMS

NO_LABEL = "There is no label column. Name one with --label."
# How the audit's one rate of false alarms is shared out among its tests.
LEVELS = {
    "leaks": 0.25 * FALSE_ALARMS,
    "names": 0.25 * FALSE_ALARMS,
    "other_baselines": 0.4 * FALSE_ALARMS,
    "answer_position": 0.1 * FALSE_ALARMS,
}


@dataclass(frozen=True)
class Outcome:
    """One check's part of the audit's result.

    Attributes:
        fields: Values for fields of `AuditResult`, by name.
        by_template: Values for fields of `TemplateResult`, by name, with one for each template.
        findings: The faults that the check found, or what it found of the frozen model.
        leads: What it suspects, and cannot be sure of.
        doubts: What it guessed, or could not settle.
        unchecked: Why a check does not apply. That is a doubt only if a gate asks for the check.
        notes: Entries for the result's notes.
        baselines: The baselines that it ran.
        checked: The kinds of fault that it looked for.
    """

    fields: Mapping[str, Any] = field(default_factory=dict)
    by_template: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    leads: Sequence[Finding] = ()
    doubts: Sequence[Doubt] = ()
    unchecked: Sequence[Doubt] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    baselines: Sequence[Baseline] = ()
    checked: Sequence[str] = ()


@dataclass(frozen=True)
class Skipped:
    """Why a check cannot be made."""

    reason: str
