"""`compare`: a paired test between two models, on the same documents."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace

from unseen.commands.compare.logs.choice import MetricSelection
from unseen.commands.compare.logs.opening import LogReading, open_side
from unseen.commands.compare.logs.tasks import from_logs
from unseen.commands.compare.margins import no_worse
from unseen.commands.compare.options import CompareOptions
from unseen.commands.compare.pairing import PairedResults
from unseen.commands.compare.result import CompareResult
from unseen.commands.compare.sides import from_models, from_saved
from unseen.commands.score.differences import compare_metrics
from unseen.commands.score.options import Scoring
from unseen.data.documents import Documents
from unseen.data.options import Storage
from unseen.doubts import Doubt, decide
from unseen.errors import InputError
from unseen.models.huggingface.in_memory import is_loaded
from unseen.options import command

_LOSSES = ("loss", "bits_per_byte")
_GAPS_SHOWN = 4
_STORAGE = ("columns", "encoding", "separator")


@command(CompareOptions)
def compare(options: CompareOptions) -> CompareResult:
    """Test whether two models differ on the same documents, or whether B is no worse than A.

    Pass two models and a text, or two sets of results: files that `score` saved, tables of ids and
    scores, logs of lm-evaluation-harness or Inspect, or folders of logs.
    """
    sides = _from_results(options) if options.data is None else _from_text(options)
    return _result(sides, options)


def _names(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _from_results(options: CompareOptions) -> PairedResults:
    if any(callable(side) or is_loaded(side) for side in (options.a, options.b)):
        raise InputError("Two models need a text to score. Pass it as the third argument.")
    for name, default in vars(Scoring()).items():
        if name not in (*_STORAGE, "cluster_by") and getattr(options, name) != default:
            raise InputError(
                f"Options for reading a text or running a model, such as `{name}`, need `data`. "
                "For two files of results, leave them out."
            )
    storage = Storage(**{name: getattr(options, name) for name in _STORAGE})
    reading = LogReading(storage, _names(options.id), options.cluster_by)
    a, b = open_side(options.a, "A", reading), open_side(options.b, "B", reading)
    if a.saved and b.saved:
        _check_for_losses(options)
        return _chosen(from_saved(a, b, options.cluster_by), _names(options.metric))
    if a.saved or b.saved:
        raise InputError(
            f"{a.name} is {a.kind} and {b.name} is {b.kind}, and their documents cannot be "
            "paired. Pass two of one kind."
        )
    directions = _names(options.lower_is_better), _names(options.higher_is_better)
    return from_logs(a, b, MetricSelection(_names(options.metric), *directions))


def _from_text(options: CompareOptions) -> PairedResults:
    for side in (options.a, options.b):
        if isinstance(side, str | os.PathLike) and os.path.isfile(side):  # noqa: PTH113
            raise InputError(
                f"{side} is a file, not a model. Pass two files of results without `data`; "
                "score can save one for a model."
            )
    _check_for_losses(options)
    documents = Documents(options.data, options, options.cluster_by)
    sides = from_models(options.a, options.b, documents, options)
    return _chosen(replace(sides, doubts=tuple(documents.doubts)), _names(options.metric))


def _check_for_losses(options: CompareOptions) -> None:
    if unknown := {name.removesuffix(",none") for name in _names(options.metric)} - {*_LOSSES}:
        raise InputError(f"Models have no metric {min(unknown)!r}. Use loss or bits_per_byte.")
    for name in ("id", "lower_is_better", "higher_is_better"):
        if getattr(options, name):
            raise InputError(f"`{name}` is for logs and tables of scores. Leave it out.")


def _chosen(sides: PairedResults, wanted: Sequence[str]) -> PairedResults:
    known = {paired.metric.name: paired for paired in sides.metrics}
    names = dict.fromkeys(name.removesuffix(",none") for name in wanted)
    if lacking := [name for name in names if name not in known]:
        raise InputError(
            f"There is no metric {lacking[0]!r} to compare. Pass one of: {' '.join(known)}."
        )
    return replace(sides, metrics=[known[name] for name in names or known])


def _result(sides: PairedResults, options: CompareOptions) -> CompareResult:
    """The comparison, with the decision on whether B is worse."""
    doubts, unpaired = list(sides.doubts), sides.unpaired
    if unpaired.a or unpaired.b:
        message = (
            f"Lines with no partner are left out: {unpaired.a:,} in A and {unpaired.b:,} in B. "
            "--allow-missing accepts that."
        )
        bears_on = ("worse",) if unpaired.a and not options.allow_missing else ()
        doubts.append(Doubt("unpaired", message, bears_on, "--allow-missing"))
    if sides.gaps and options.allow_missing:
        message = f"B's results are incomplete: {'; '.join(sides.gaps[:_GAPS_SHOWN])}."
        doubts.append(Doubt("gaps", message))
        sides = replace(sides, gaps=())
    result = _figures(sides, options.no_worse_than)
    gate = decide(["worse"], ["worse"] if result.b_fails else [], doubts)
    if gate.withheld and result.no_worse:
        result = replace(result, no_worse=replace(result.no_worse, verdict="unclear"))
    return replace(result, doubts=tuple(doubts), gate=gate)


def _figures(sides: PairedResults, margin: float | None) -> CompareResult:
    metrics, notes = compare_metrics(sides.metrics, same_run=sides.same_run)
    notes = sides.notes | notes
    first, unpaired = metrics[0], sides.unpaired
    if sides.gaps:
        notes["gaps"] = (
            "B's results are incomplete, so it cannot pass --fail-on worse: "
            f"{'; '.join(sides.gaps[:_GAPS_SHOWN])}."
        )
    if first.documents < sides.documents and not sides.tasks:
        notes["documents"] = (
            f"Only {first.documents:,} of the paired documents have {first.metric}."
        )
    if not sides.divergences:
        notes["kl"] = "The KL needs two Hugging Face models with one tokenizer, and a text."
    if not sides.scored:
        notes["scored"] = "Logs and tables do not say which tokens were scored."
    if margin is None:
        notes["no_worse"] = "No margin was given."
    notes["task"] = "task is null where there is one task, and for a figure over all tasks."
    if sides.tasks and first.task is not None:
        notes["overall"] = "The tasks share no metric or scale, so there is no overall figure."
    if any(each.needed is None for each in metrics):
        notes["needed"] = (
            "needed is null where the result is settled, or where no difference or spread was "
            "seen to plan from."
        )
    ratios = [each.perplexity_ratio for each in metrics]
    if any(ratio is None or not math.isfinite(ratio.high) for ratio in ratios):
        notes["perplexity_ratio"] = (
            "perplexity_ratio is null for a metric that is no perplexity, and where it overflows."
        )
    return CompareResult(
        a=sides.names[0],
        b=sides.names[1],
        documents=sides.documents,
        metric=first.metric,
        unit=first.unit,
        difference=first.difference,
        p_value=first.p_value,
        adjusted_p_value=first.adjusted_p_value,
        verdict=first.verdict,
        needed=first.needed,
        kl=sides.divergences,
        metrics=metrics,
        unpaired=unpaired,
        notes=notes,
        differing=tuple(index for index, each in enumerate(metrics) if each.differs),
        tasks=sides.tasks,
        no_worse=None if margin is None else no_worse(float(margin), sides, metrics),
        scored=sides.scored,
        gaps=sides.gaps,
    )
