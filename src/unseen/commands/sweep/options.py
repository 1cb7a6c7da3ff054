"""The options of `sweep`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from unseen import settings
from unseen.data.files import FilePath
from unseen.errors import InputError
from unseen.options import Option, Options, Writing

if TYPE_CHECKING:
    from concurrent.futures import Executor

SweepSource: TypeAlias = FilePath | Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Workplace(Options):
    """Where the runs are done."""

    workers: Annotated[
        int | None, Option("How many local processes to use. One for each core if left out.")
    ] = None
    cluster: Annotated[
        str | None, Option("The address of a Dask scheduler, in place of local processes.")
    ] = None
    executor: Annotated[
        "Executor | None",
        Option("An executor of your own, in place of either. It is left open.", python_only=True),
    ] = None
    device: Annotated[
        str | None,
        Option("Where each worker trains, such as cpu or cuda. By default, its GPU if it has one."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.workers is not None:
            settings.check_count("`workers`", self.workers, least=1)
        if sum(way is not None for way in (self.workers, self.cluster, self.executor)) > 1:
            raise InputError(
                "`workers`, `cluster` and an executor are alternatives. Pass only one."
            )


@dataclass(frozen=True, kw_only=True)
class SweepOptions(Writing, Workplace):
    """What to run."""

    source: Annotated[
        SweepSource,
        Option(
            "smoke, multipliers, one-layer, width, frozen, losses, diversity, audit, or a TOML "
            "file. In Python, also such a file's content as a dict.",
            str,
            flag="PRESET_OR_FILE",
            positional=True,
        ),
    ] = field(kw_only=False)
    out: Annotated[
        FilePath | None,
        Option("The folder for the results and the cache. Name it again to resume.", Path),
    ] = field(default=None, kw_only=False)
    size: Annotated[
        str,
        Option(
            "A preset's size: under half an hour on two cores, or the paper's grid.",
            Literal["laptop", "paper"],
        ),
    ] = "laptop"
    checkpoints: Annotated[bool, Option("Also keep each run's weights, as safetensors.")] = False
    dry_run: Annotated[bool, Option("Only check the sweep and estimate its cost.")] = False
    seed: Annotated[int, Option("Added to every seed of the grid.")] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        settings.check_count("`seed`", self.seed, least=0)
        if self.out is None and not self.dry_run:
            raise InputError("A sweep needs a folder for its results. Pass `out=DIR`.")
