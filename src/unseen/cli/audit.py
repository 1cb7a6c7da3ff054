"""`unseen audit`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import unseen
from unseen import settings
from unseen.cli.options import INFERRED, Json, Reading
from unseen.cli.output import progress, show


def audit(
    data: Path | None = None,
    /,
    *,
    reading: Reading = INFERRED,
    kernel: Literal["transformer", "equality"] = "transformer",
    activation: Literal["relu", "erf", "gelu"] = "relu",
    beta: float = settings.BETA,
    gamma: float = settings.GAMMA,
    ridge: float = settings.RIDGE,
    max_templates: int = settings.MAX_TEMPLATES,
    every_template: Annotated[bool, Parameter(name="--all")] = False,
    as_json: Json = False,
) -> int:
    """Would a model trained on this templated data set learn the rule, or the names?

    Parameters
    ----------
    data
        CSV, TSV, JSON, JSON Lines, Parquet or xlsx. Without it, a built-in example.
    kernel
        The model whose margins are reported.
    activation
        The transformer's activation.
    beta
        How sharp the transformer's attention is.
    gamma
        How much the transformer weighs positions.
    ridge
        The penalty on the classifier's size.
    max_templates
        Past this many templates, give the census and skip the margins.
    every_template
        List every template, not only the weakest.
    """
    from unseen.report.terminal import render_audit

    with progress():
        result = unseen.audit(
            data,
            **reading.arguments(),
            kernel=kernel,
            activation=activation,
            beta=beta,
            gamma=gamma,
            ridge=ridge,
            max_templates=max_templates,
        )
    show(result, lambda: render_audit(result, every_template=every_template), as_json=as_json)
    return 0
