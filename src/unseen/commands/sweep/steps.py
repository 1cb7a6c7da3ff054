"""`unseen.sweep`: train a grid of models, and set each claim beside what was measured."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from unseen.commands.sweep.cache import RunCache
from unseen.commands.sweep.claims import ClaimResult, judge
from unseen.commands.sweep.cost import estimate
from unseen.commands.sweep.curves import chart
from unseen.commands.sweep.execution import compute
from unseen.commands.sweep.grid import Sweep, load_sweep
from unseen.commands.sweep.kinds.run import Run
from unseen.commands.sweep.options import SweepOptions
from unseen.commands.sweep.result import Failure, SweepResult
from unseen.commands.sweep.table import Row, row_of, table_bytes
from unseen.commands.sweep.worker import RunOutcome
from unseen.data.writing import check_outputs, write_files
from unseen.errors import InputError
from unseen.options import command

TABLE = "table.csv"


@command(SweepOptions)
def sweep(options: SweepOptions) -> SweepResult:
    """Train a grid of transformers, and set each claim beside what was measured.

    Only the runs that the cache lacks are done. In Python, `write_report` and `write_plot` give the
    result's page and its plots.
    """
    out, dry_run, checkpoints = options.out, options.dry_run, options.checkpoints
    plan, folder = load_sweep(options.source, options.size, options.seed), Path(out or "")
    if checkpoints and (bare := [run for run in plan.runs if not run.HAS_CHECKPOINT]):
        raise InputError(f"A {bare[0].experiment} run keeps no weights. Leave out `checkpoints`.")
    cache = RunCache(folder, checkpoints=checkpoints)
    parts = {part.key: part for run in plan.runs for part in run.parts}
    done = {key: found for key, p in parts.items() if out is not None and (found := cache.load(p))}
    pending = [part for key, part in parts.items() if key not in done]
    cached = sum(all(part.key in done for part in run.parts) for run in plan.runs)

    table: tuple[Row, ...] = ()
    if out is not None:
        check_outputs([folder / TABLE, *map(cache.entry_path, pending[:1])], plan.inputs)
        if (folder / TABLE).exists() and not (options.force or cache.runs.is_dir()):
            raise InputError(
                f"{folder / TABLE} would be replaced, and no earlier sweep is in that folder. Name "
                "another with `out`, or pass `force=True`."
            )
    if not dry_run:
        done |= compute(pending, options, cache, "`out`")
        table = tuple(row_of(run, _outcome(run, done)) for run in plan.runs)
        write_files({folder / TABLE: table_bytes(table, plan.axes, folder / TABLE)})
    failures = tuple(
        Failure(run.key, run.settings, str(row["error"]))
        for run, row in zip(plan.runs, table, strict=False)
        if row["error"]
    )
    claims = tuple(judge(claim, table) for claim in plan.claims if table)
    return SweepResult(
        sweep=plan.name,
        title=plan.title,
        size=options.size,
        dry_run=dry_run,
        runs=len(plan.runs),
        computed=0 if dry_run else len(table) - cached - len(failures),
        cached=cached,
        failed=len(failures),
        grid=plan.axes,
        estimate=estimate(pending),
        cpu_seconds=sum(outcome.seconds for outcome in done.values()),
        claims=claims,
        failures=failures,
        files={} if dry_run else {"table": str(folder / TABLE)},
        notes=_notes(plan, claims),
        table=table,
        charts=tuple(chart(plot, table) for plot in plan.plots if table),
        inputs=(*plan.inputs, folder / TABLE),
    )


def _outcome(run: Run, done: Mapping[str, RunOutcome]) -> RunOutcome:
    outcomes = [done[part.key] for part in run.parts]
    failed = next((outcome for outcome in outcomes if outcome.error), None)
    return failed or RunOutcome(run.combined([outcome.measures for outcome in outcomes]))


def _notes(plan: Sweep, claims: Sequence[ClaimResult]) -> dict[str, str]:
    notes = {f"claims.{index}": claim.note for index, claim in enumerate(claims) if claim.note}
    if any(None in values for values in plan.axes.values()):
        notes["grid"] = "A null setting was not given, and follows from the others."
    if claims:
        notes["rule"] = "A null in a claim's rule is a key that the claim does not use."
    return notes | {topic: note for run in plan.runs for topic, note in run.remarks.items()}
