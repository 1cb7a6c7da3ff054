"""What `compare` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from unseen.commands.compare.divergences import Divergences
from unseen.commands.compare.margins import NoWorse
from unseen.commands.compare.pairing import Unpaired
from unseen.commands.score.differences import (
    MetricComparison,
    TextNeeded,
    Verdict,
)
from unseen.commands.score.result import Scored
from unseen.doubts import NOTHING_ASKED, Decision
from unseen.results import Result
from unseen.stats.intervals import Estimate


@dataclass(frozen=True)
class CompareResult(Result):
    """The result of `unseen.compare`.

    The fields from `metric` to `needed` repeat those of the first of `metrics`.

    Attributes:
        a: The name of the reference model, or of its results.
        b: The name of the candidate.
        documents: The number of documents or items that both sides have.
        metric: The name of the first metric.
        unit: The unit in which it is measured.
        difference: A minus B, with a 95% interval.
        p_value: The p-value of that difference, for this metric alone.
        adjusted_p_value: The same after Holm's correction for all the tests. The verdict uses it.
        verdict: "a_lower", "a_higher", "unclear" or "identical".
        needed: How much more text would settle an unclear result.
        kl: The KL divergences between the two models' next-token distributions. They need a text,
            and two Hugging Face models with one tokenizer.
        metrics: The comparison on each metric of each task. With several tasks, an entry whose
            `task` is None covers them together.
        unpaired: The items that only one side has, which were left out.
        gate: The decision of `--fail-on worse`. Its `status` is the exit status.
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks by field or topic, such as why a field is None or needs care.
        differing: The index in `metrics` of each metric on which A and B were shown to differ.
        tasks: The names of the tasks, if there are several.
        no_worse: The test of whether B is within `no_worse_than` of A, if that was given.
        scored: Which tokens were scored. None for logs and tables, which do not say.
        gaps: The ways in which B's results are incomplete.
    """

    a: str
    b: str
    documents: int
    metric: str
    unit: str
    difference: Estimate
    p_value: float
    adjusted_p_value: float
    verdict: Verdict
    needed: TextNeeded | None
    kl: Divergences | None
    metrics: tuple[MetricComparison, ...]
    unpaired: Unpaired
    notes: Mapping[str, str]
    differing: tuple[int, ...]
    tasks: tuple[str, ...]
    no_worse: NoWorse | None
    scored: Scored | None
    gaps: tuple[str, ...]
    gate: Decision = NOTHING_ASKED

    @property
    def b_fails(self) -> bool:
        """What `--fail-on worse` checks.

        With a margin, B fails unless it is shown to be within it. Without one, B fails if it is
        shown to be worse on any metric, or if its results have gaps. Nor does it pass while a doubt
        withholds the verdict.
        """
        if self.gate.withheld:
            return True
        if self.no_worse:
            return self.no_worse.verdict != "no_worse"
        return bool(self.gaps) or any(each.b_is_worse for each in self.metrics)
