"""The options of `rename`."""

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
class RenameOptions(Seeded, Writing, DrawingOptions, Reading):
    """What to rename."""

    data: Annotated[Data, Option(DATA_HELP, Path, positional=True)] = field(kw_only=False)
    out: Annotated[
        FilePath | None,
        Option(
            "The file to write, or the folder for shards, in the input's format.",
            Path,
            required=True,
        ),
    ] = field(default=None, kw_only=False)
    copies: Annotated[int, Option("How many renamed copies of the data to write.")] = 1
    unique: Annotated[bool, Option("Use no fresh symbol in two rows.")] = False
    consistent: Annotated[bool, Option("Give each symbol the same fresh one in every row.")] = False
    undo: Annotated[
        FilePath | None, Option("The data's mapping file. Restores the original rows.", Path)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        settings.check_count("`copies`", self.copies, least=1)
        if self.consistent and self.unique:
            raise InputError(
                "`consistent` repeats the fresh symbols that `unique` would not. Pass one."
            )
        if self.undo is not None and (self.copies != 1 or self.pool is not None or self.unique):
            raise InputError("`undo` draws no symbols. Leave out `copies`, `pool` and `unique`.")
