"""A plan's rows against the size of the alphabet."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from unseen.errors import InputError
from unseen.io.writing import check_outputs, write_files
from unseen.report.formats import plain
from unseen.symbols.tasks.plan import PlanResult

_WAYS = {
    "paper": ("the paper's bound", "#8a5a00", "^"),
    "analytic": ("our bound (proved)", "#1f5fa8", "s"),
    "simulated": ("simulation", "#17713f", "o"),
}
# Leaving out the date makes the file repeat exactly.
_METADATA: dict[str, dict[str, None]] = {
    ".svg": {"Date": None},
    ".png": {},
    ".pdf": {"CreationDate": None},
}


def check_plot_path(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that no plot can be written to."""
    if path.suffix.lower() not in _METADATA:
        raise InputError(f"{path} is not a picture's name. End it in {', '.join(_METADATA)}.")
    check_outputs([path], inputs)


def write_plot(result: PlanResult, path: str | os.PathLike[str]) -> None:
    """Plot a plan that was made with `curve=True`, as SVG, PNG or PDF."""
    path = Path(path)
    check_plot_path(path, result.inputs)
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for index, (way, (label, colour, marker)) in enumerate(_WAYS.items()):
        found = [(p.alphabet, getattr(p, way)) for p in result.curve if getattr(p, way)]
        missing = [p.alphabet for p in result.curve if not getattr(p, way)]
        axes.plot(
            [x for x, _ in found], [y for _, y in found], marker=marker, color=colour, label=label
        )
        top = [0.97 - 0.04 * index] * len(missing)
        axes.plot(missing, top, "x", color=colour, transform=axes.get_xaxis_transform())
    axes.plot([], [], "x", color="grey", label="no number of rows found")
    rows = [getattr(p, way) for p in result.curve for way in _WAYS if getattr(p, way)]
    sizes = [point.alphabet for point in result.curve]
    axes.set(
        xlim=(min(sizes, default=10) / 2, max(sizes, default=10) * 2),
        ylim=(min(rows, default=10) / 2, max(rows, default=10) ** 1.2 * 2),
    )
    axes.set(xscale="log", yscale="log", xlabel="symbols in the alphabet", ylabel="rows needed")
    if not result.curve:
        axes.text(0.5, 0.5, result.more_names, ha="center", transform=axes.transAxes)
    title = f"{plain(result.task, 50)}: ridge {result.ridge:g}, failure rate {result.delta:g}"
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    output, suffix = io.BytesIO(), path.suffix.lower()
    with rc_context({"svg.hashsalt": "unseen"}):
        figure.savefig(output, format=suffix[1:], dpi=130, metadata=_METADATA[suffix])
    write_files({path: output.getvalue()})
