"""The options of `sample`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from unseen.data.files import FilePath
from unseen.frozen.options import TaskOptions
from unseen.options import Option, Seeded, Writing


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Seeded, Writing, TaskOptions):
    """What to draw."""

    out: Annotated[
        FilePath | None,
        Option("The file to write, in the format of its extension.", Path, required=True),
    ] = field(default=None, kw_only=False)
    rows: Annotated[int, Option("How many rows to draw.")]
    test_out: Annotated[
        FilePath | None, Option("A file for test rows, which have symbols of their own.", Path)
    ] = None
    test_rows: Annotated[
        int | None, Option("How many test rows to draw. With a file for them, as many as rows.")
    ] = None
