"""Can anything answer the question that should not: one field alone, or the options alone?

Every baseline has the names masked. The one that sees all the words is never a fault, since the
words may be the task.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from unseen.arrays import Ints
from unseen.commands.audit.baselines import Baselines
from unseen.commands.audit.findings import Finding
from unseen.commands.audit.outcome import LEVELS, Outcome
from unseen.commands.audit.result import Baseline
from unseen.commands.audit.subject import Subject
from unseen.data.field_names import fold, is_instruction
from unseen.doubts import Doubt
from unseen.stats.guessing import Cue, Guesses

# A baseline must beat chance by this much to be worth an author's time.
_LEAST_GAIN = 0.03
# At this many times chance, about half of the right guesses are owed to the shortcut.
_MOSTLY_BY_SHORTCUT = 1.8
# Beside one of these, the fields are parts of one document, and each may rightly tell the label.
_DOCUMENT_PARTS = frozenset({"title", "subject", "headline", "summary", "body", "abstract"})
# An instruction is a stock one if it has at most so many wordings for each row.
_STOCK_SHARE = 0.1
_QUESTIONS = frozenset({"question", "query", "hypothesis", "claim"})


def check(subject: Subject) -> Outcome:
    """Run each baseline that applies. They share their rate of false alarms equally."""
    if subject.labels.without_classes:
        reason = subject.labels.without_classes.reason
        unchecked = [Doubt("no_classes", reason, ("shortcut",), "--label")]
        return Outcome(notes={"baselines": reason}, unchecked=unchecked)
    examples, sample = subject.dataset.examples, Baselines(subject)
    fields = list(map(str, examples.roles.text))
    guessers: dict[str, Callable[[float], Guesses]] = {"words": sample.from_all_words}
    if len(fields) > 1:
        guessers |= {
            f"field:{name}": partial(sample.from_field, at) for at, name in enumerate(fields)
        }
    if subject.shown_options and subject.shown_options.keys is not None:
        guessers |= {"options": sample.from_options, "longest_option": sample.by_length}
    lacking = {
        "options",
        "longest_option",
        *(f"field:{name}" for name in _lacking(subject, fields)),
    }
    level, baselines, findings = LEVELS["other_baselines"] / len(guessers), [], []
    for name, guess in guessers.items():
        guesses = guess(level)
        baselines.append(found := Baseline.of(name, guesses, subject.groups, level))
        gain = found.accuracy.estimate - found.chance
        if name in lacking and found.significant and gain >= _LEAST_GAIN:
            rows, clearest = _answered_by(found, guesses, sample, fields)
            findings.append(
                replace(
                    _finding(found),
                    rows=subject.data_rows(rows),
                    clearest=subject.data_rows(clearest),
                    command=subject.advice.flag() if len(rows) else None,
                )
            )
    checked = ["shortcut"] * bool(lacking & guessers.keys())
    return Outcome(findings=findings, baselines=baselines, checked=checked)


def _answered_by(
    found: Baseline, guesses: Guesses, sample: Baselines, fields: list[str]
) -> tuple[Ints, Ints]:
    """The rows that owe their right guess to a shortcut, and those that show its first cue.

    Where chance explains most of the right guesses, only the rows with a cue are named.
    """
    right, by_cue = guesses.rows[guesses.credit == 1], []
    if found.name.startswith("field:"):
        field = fields.index(found.name.removeprefix("field:"))
        by_cue = [np.intersect1d(right, sample.rows_with(cue, field)) for cue in found.cues]
    cued = np.unique(np.concatenate([right[:0], *by_cue]))
    rows = right if found.accuracy.estimate >= _MOSTLY_BY_SHORTCUT * found.chance else cued
    return rows, by_cue[0] if by_cue else rows


def _lacking(subject: Subject, fields: list[str]) -> list[str]:
    """The fields that should not be enough, on their own, to tell the label.

    A field may be enough if the others are constant, or are stock instructions. No field is listed
    if the fields are parts of one document, or if the answer is one of the row's names: a field can
    then tell only the name's slot.
    """
    names, labels = [fold(name.rpartition(".")[2]) for name in fields], subject.dataset.labels
    is_document = _DOCUMENT_PARTS.intersection(names) and _QUESTIONS.isdisjoint(names)
    if len(fields) < 2 or is_document or (labels and labels.copies_symbols):
        return []
    needed = np.array(
        [
            len(set(column)) > max(1, _STOCK_SHARE * len(column) * is_instruction(name))
            for name, column in zip(names, subject.dataset.examples.texts, strict=False)
        ]
    )
    return [name for name, own in zip(fields, needed, strict=True) if needed.sum() > own]


def _finding(baseline: Baseline) -> Finding:
    figures = (
        f"{baseline.accuracy.estimate:.0%} of the rows, where chance is {baseline.chance:.0%}."
    )
    if baseline.name == "longest_option":
        cause = f"Choosing the longest option answers {figures}"
        return Finding("shortcut", cause, "Make the wrong options as long as the right one.")
    if baseline.name == "options":
        words = ", ".join(f"“{cue.text}”" for cue in baseline.cues)
        cause = f"The options alone, without the question, answer {figures}"
        cause += f" Right options more often have {words}." * bool(words)
        return Finding("shortcut", cause, "Word the wrong options as the right ones are worded.")
    field = baseline.name.removeprefix("field:")
    return Finding(
        "shortcut",
        f"The field “{field}” alone answers {figures}{_of_the_cues(baseline.cues)}",
        f"Add rows in which the same wording of “{field}” has another label. If the task needs no "
        "other field, name this one with --text.",
    )


def _of_the_cues(cues: tuple[Cue, ...]) -> str:
    by_label: dict[str, list[str]] = {}
    for cue in cues:
        by_label.setdefault(cue.label, []).append(f"“{cue.text}”")
    parts = [f"{', '.join(words)} for “{label}”" for label, words in by_label.items()]
    return f" Its {'cues are' if cues[1:] else 'cue is'} {'; '.join(parts)}." * bool(cues)
