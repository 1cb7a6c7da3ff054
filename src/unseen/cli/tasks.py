"""`unseen sample`, `unseen certify` and `unseen plan`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import unseen
from unseen import settings
from unseen.cli.options import DEFAULT_MODEL, Json, Model, Seed
from unseen.cli.output import progress, show

Task = Annotated[
    str, Parameter(help="same-different, four-class, majority, print, or a TOML file.")
]
Rows = Annotated[int, Parameter(help="How many rows to draw.")]
Alphabet = Annotated[
    int | None, Parameter(help="How many symbols there are. As many as rows if left out.")
]


def sample(
    task: Task,
    /,
    *,
    rows: Rows,
    out: Path,
    alphabet: Alphabet = None,
    test_out: Path | None = None,
    test_rows: int | None = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write rows of a task, with the columns text and label.

    Parameters
    ----------
    out
        The file to write, in the format of its extension.
    test_out
        A file for test rows, on an alphabet of their own.
    test_rows
        How many test rows to draw. As many as --rows if left out.
    """
    from unseen.report.task_terminal import render_sample

    with progress():
        result = unseen.sample(
            task,
            out,
            rows=rows,
            alphabet=alphabet,
            test_out=test_out,
            test_rows=test_rows,
            seed=seed,
        )
    show(result, lambda: render_sample(result), as_json=as_json)


def certify(
    task: Task,
    /,
    *,
    rows: Rows,
    alphabet: Alphabet = None,
    model: Model = DEFAULT_MODEL,
    delta: float = settings.DELTA,
    abstraction: bool = False,
    channel: Literal["pattern", "echo", "task"] | None = None,
    eta: float = 1.0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fit one sample of a task, and show what can be proved of its margins on new names.

    Parameters
    ----------
    delta
        The chance that the paper's budgets fail for a template.
    abstraction
        Also show the effect of an abstract prompt.
    channel
        The prompt: the row's equality pattern, its symbols again, or the task file's own.
    eta
        The prompt's strength.
    """
    from unseen.report.task_terminal import render_certify

    with progress():
        result = unseen.certify(
            task,
            rows=rows,
            alphabet=alphabet,
            **model.arguments(),
            delta=delta,
            abstraction=abstraction,
            channel=channel,
            eta=eta,
            seed=seed,
        )
    show(result, lambda: render_certify(result), as_json=as_json)


def plan(
    task: Task,
    /,
    *,
    alphabet: Alphabet = None,
    model: Model = DEFAULT_MODEL,
    delta: float = settings.DELTA,
    max_rows: int = settings.MAX_SIMULATED_ROWS,
    plot: Path | None = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """How many rows, and how many names, before a task holds on new names?

    Parameters
    ----------
    delta
        The chance, over samples, that some template fails.
    max_rows
        The largest sample to simulate.
    plot
        Plan for a range of alphabets too, and plot them here: SVG, PNG or PDF.
    """
    from unseen.report.task_terminal import render_plan

    if plot is not None:
        from unseen.report.figures import check_plot_path

        check_plot_path(plot, [Path(task)])
    with progress():
        result = unseen.plan(
            task,
            alphabet=alphabet,
            **model.arguments(),
            delta=delta,
            max_rows=max_rows,
            curve=plot is not None,
            seed=seed,
        )
    show(result, lambda: render_plan(result), as_json=as_json)
    if plot is not None:
        unseen.write_plot(result, plot)
