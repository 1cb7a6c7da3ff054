"""The options of `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from unseen import settings
from unseen.commands.score.options import TEXTS, Scoring
from unseen.data.options import Data
from unseen.models.options import Model
from unseen.options import Option


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Scoring):
    """What to compare."""

    a: Annotated[
        Model | Data,
        Option(
            "The reference: a model; or its results, as a file that score saved, a table of ids "
            "and scores, a log of lm-evaluation-harness or Inspect, or a folder of logs.",
            str,
            positional=True,
        ),
    ] = field(kw_only=False)
    b: Annotated[
        Model | Data,
        Option("The candidate, or its results. The difference is A minus B.", str, positional=True),
    ] = field(kw_only=False)
    data: Annotated[Data, TEXTS] = field(default=None, kw_only=False)
    metric: Annotated[
        str | Sequence[str] | None,
        Option(
            "Test only these metrics, each written as acc or exact_match,strict-match.", list[str]
        ),
    ] = None
    id: Annotated[
        str | Sequence[str] | None,
        Option(
            "The columns that name an item in a table of scores. Inferred if left out.", list[str]
        ),
    ] = None
    no_worse_than: Annotated[
        float | None,
        Option(
            "Test whether B falls short of A by at most this margin, in the metric's own unit: "
            "0.01 is one point of accuracy, or about 1% of perplexity."
        ),
    ] = None
    allow_missing: Annotated[
        bool, Option("Let B pass on the items that both sides have, although it lacks others.")
    ] = False
    lower_is_better: Annotated[
        str | Sequence[str] | None,
        Option(
            "Metrics on which lower is better, besides losses, error rates and costs.", list[str]
        ),
    ] = None
    higher_is_better: Annotated[
        str | Sequence[str] | None,
        Option(
            "Metrics on which higher is better, although their names suggest a loss.", list[str]
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.no_worse_than is not None:
            settings.check_number(
                "`no_worse_than`", self.no_worse_than, positive=False, example=0.01
            )
