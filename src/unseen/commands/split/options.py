"""The options of `split`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from unseen import settings
from unseen.data.files import FilePath
from unseen.data.options import DATA_HELP, Data, Reading
from unseen.errors import InputError
from unseen.names.options import DrawingOptions
from unseen.options import Option, Seeded, Writing


@dataclass(frozen=True, kw_only=True)
class SplitOptions(Seeded, Writing, DrawingOptions, Reading):
    """What to split."""

    data: Annotated[Data, Option(DATA_HELP, Path, positional=True)] = field(kw_only=False)
    out: Annotated[FilePath | None, Option("The folder to write to.", Path, required=True)] = field(
        default=None, kw_only=False
    )
    test_share: Annotated[float, Option("The test side's share of the rows that are placed.")] = (
        settings.TEST_SHARE
    )
    group: Annotated[
        str | None, Option("A field, such as a story's id. Rows with one value stay on one side.")
    ] = None
    templated: Annotated[
        bool | None,
        Option(
            "The rows come from templates, each of which belongs on both sides. Inferred if left "
            "out.",
            bool,
            off="Keep rows that are nearly the same on one side, even if templates make them so.",
        ),
    ] = None
    keep_names: Annotated[
        bool, Option("Partition the existing symbols, in place of renaming the test side.")
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        settings.check_share("`test_share`", self.test_share, example=settings.TEST_SHARE)
        if self.keep_names and self.pool is not None:
            raise InputError("`keep_names` draws no symbols. Leave out `pool`.")
