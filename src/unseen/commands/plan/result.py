"""What `plan` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from unseen.frozen.tasks.simulation import Simulated
from unseen.results import PYTHON_ONLY, Result


@dataclass(frozen=True)
class RowsNeeded:
    """A number of rows that is enough, or None if none was found."""

    rows: int | None


@dataclass(frozen=True)
class CurvePoint:
    """The rows needed at one size of alphabet, three ways."""

    alphabet: int
    simulated: int | None
    analytic: int | None
    paper: int | None


@dataclass(frozen=True)
class PlanResult(Result):
    """The result of `unseen.plan`.

    A number of rows is enough if the frozen model, fitted to that many, answers every template
    correctly on new names in all but a share `delta` of samples.

    Attributes:
        summary: The answer, in words.
        more_names: What a far larger supply of names would change, in words.
        task: The name of the task.
        alphabet: The number of symbols, or None if there are as many symbols as rows.
        ridge: The strength of the frozen model's L2 penalty.
        delta: The share of samples that may fail.
        ideal_margin: The least margin of any template when names play no part. Unless it is
            positive, no number of rows is reliably enough.
        simulated: The number of rows that simulation found to be enough, with its evidence.
        analytic: The number that our bound proves to be enough.
        paper: The number that the bound of Guan and Bradic proves to be enough.
        curve: The same three numbers by size of alphabet.
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks by field or topic, such as why a field is None or needs care.
        inputs: The files that were read, which a report may not overwrite.
    """

    summary: str
    more_names: str
    task: str
    alphabet: int | None
    ridge: float
    delta: float
    ideal_margin: float
    simulated: Simulated
    analytic: RowsNeeded
    paper: RowsNeeded
    curve: tuple[CurvePoint, ...]
    notes: Mapping[str, str]
    inputs: tuple[Path, ...] = field(repr=False, metadata=PYTHON_ONLY)
