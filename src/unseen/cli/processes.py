"""`unseen process` and `unseen bound`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import unseen
from unseen import settings
from unseen.cli.options import Json, Seed
from unseen.cli.output import progress, show, warn
from unseen.cli.user_code import stdout_to_stderr
from unseen.errors import InputError, UnseenError

_HELP = (
    "iid, markov, hidden-markov, parity, running-parity, addition, mixture, dirichlet; a TOML "
    "file; or module:Class."
)
_OWN = Parameter(group="Your own sequences")


def process(
    process: Annotated[str, Parameter(help=_HELP)],
    /,
    *,
    length: int,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """How fast does a process forget, and which generalization theorems does that allow?

    Parameters
    ----------
    length
        The tokens in a sequence, after its prompt.
    """
    from unseen.report.process_terminal import render_process

    # POT would otherwise spend seconds importing every array library that is installed.
    for backend in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW"):
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{backend}", "1")
    with progress(), _opened(process) as source:
        result = unseen.process(source, length=length, seed=seed)
    show(result, lambda: render_process(result), as_json=as_json)


def bound(
    process: Annotated[str | None, Parameter(help=_HELP)] = None,
    /,
    *,
    sequences: int | None = None,
    length: int | None = None,
    order: int | None = None,
    delta: float = settings.DELTA,
    method: Literal["add-half", "likelihood"] = "add-half",
    logit_bound: float | None = None,
    plot: Path | None = None,
    data: Annotated[Path | None, _OWN] = None,
    text: Annotated[str | None, _OWN] = None,
    split: Annotated[Literal["auto", "words", "commas", "characters", "lines"], _OWN] = "auto",
    group: Annotated[str | None, _OWN] = None,
    vocabulary: Annotated[int | None, _OWN] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """How far is a fitted next-token model from the truth, and what can be proved?

    Parameters
    ----------
    sequences
        How many sequences to draw.
    length
        The tokens in each, after its prompt.
    order
        The tokens of context that the fitted table reads. The process's own if left out.
    delta
        The chance that a bound fails.
    method
        Add ½ to every count, or maximize the likelihood.
    logit_bound
        Keep the fit's centred logits within this size.
    plot
        Repeat at smaller sizes, and plot them here: SVG, PNG or PDF.
    data
        A file of token sequences, in place of a process. It needs --order.
    text
        The column that holds them, if the file is a table.
    split
        What a token is, within a line or a cell.
    group
        For a table with one token a row: the column that tells the sequences apart.
    vocabulary
        How many tokens are possible, if some never appear.
    """
    from unseen.report.bound_terminal import render_bound

    if plot is not None:
        from unseen.report.figures import check_plot_path

        check_plot_path(plot, [Path(process or "")])
    with progress(), _opened(process) as source:
        result = unseen.bound(
            source,
            sequences=sequences,
            length=length,
            data=data,
            order=order,
            delta=delta,
            method=method,
            logit_bound=logit_bound,
            curve=plot is not None,
            seed=seed,
            text=text,
            split=split,
            group=group,
            vocabulary=vocabulary,
        )
    for message in result.warnings if as_json else ():
        warn(message)
    show(result, lambda: render_bound(result), as_json=as_json)
    if plot is not None:
        unseen.write_plot(result, plot)


@contextmanager
def _opened(text: str | None) -> Iterator[Any]:
    """The text itself, or what a `module:Class` makes when it is called with no arguments."""
    from unseen.models.callables import describe_failure, import_callable, names_callable

    if text is None or not names_callable(text) or os.path.lexists(text):
        yield text
        return
    try:
        with stdout_to_stderr():
            yield import_callable(text)()
    except (UnseenError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{text} failed with {describe_failure(error)}. Mend it: it is made with no arguments, "
            "and with no prompt its first contexts are empty."
        ) from None
