"""What `sweep` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from unseen.commands.sweep.claims import ClaimResult
from unseen.commands.sweep.cost import Cost
from unseen.commands.sweep.curves import Chart
from unseen.commands.sweep.kinds.run import Value
from unseen.commands.sweep.table import Row
from unseen.results import PYTHON_ONLY, Result


@dataclass(frozen=True)
class Failure:
    """A run that failed. It is not cached, so the next sweep tries it again."""

    run: str
    settings: Row
    error: str


@dataclass(frozen=True)
class SweepResult(Result):
    """The result of `unseen.sweep`.

    Attributes:
        sweep: The name of the preset or of the file.
        title: The sweep's title.
        size: Which of its grids was used: "laptop" or "paper".
        dry_run: Whether the sweep was only checked and its cost estimated.
        runs: The number of runs in the grid.
        computed: The number of those that were done now.
        cached: The number that were taken from the cache.
        failed: The number that failed.
        grid: The values that each setting takes.
        estimate: The estimated cost of the runs that the cache lacked.
        cpu_seconds: The processor time that all finished runs took, cached ones included.
        claims: Each of the sweep's claims, with its measurement and its verdict.
        failures: The settings and the error of each run that failed.
        files: The path of the table that was written, under "table".
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks by field or topic, such as why a field is None or needs care.
        table: A row for each run, with its settings and its measures.
        charts: The figures behind each plot.
        inputs: The files that were read or written, which a report may not overwrite.
    """

    sweep: str
    title: str
    size: str
    dry_run: bool
    runs: int
    computed: int
    cached: int
    failed: int
    grid: Mapping[str, tuple[Value, ...]]
    estimate: Cost
    cpu_seconds: float
    claims: tuple[ClaimResult, ...]
    failures: tuple[Failure, ...]
    files: Mapping[str, str]
    notes: Mapping[str, str]
    table: tuple[Row, ...] = field(repr=False, metadata=PYTHON_ONLY)
    charts: tuple[Chart, ...] = field(repr=False, metadata=PYTHON_ONLY)
    inputs: tuple[Path, ...] = field(repr=False, metadata=PYTHON_ONLY)
