"""`unseen rename` and `unseen split`."""

from pathlib import Path

import unseen
from unseen import settings
from unseen.cli.options import INFERRED, Json, Reading
from unseen.cli.output import progress, show


def rename(
    data: Path,
    /,
    *,
    out: Path,
    reading: Reading = INFERRED,
    copies: int = 1,
    pool: Path | None = None,
    unique: bool = False,
    undo: Path | None = None,
    seed: int = 0,
    as_json: Json = False,
) -> None:
    """Give each row fresh symbols of the same kind, and change nothing else.

    Parameters
    ----------
    data
        CSV, TSV, JSON, JSON Lines, Parquet or xlsx.
    out
        The file to write. NAME.symbols.toml and NAME.mapping.json go beside it.
    copies
        How many renamed copies of the data to write.
    pool
        Symbols to draw from: one a line, or a symbols file with kinds.
    unique
        Use no fresh symbol in two rows.
    undo
        The mapping file of DATA. Restores the original rows.
    seed
        Fixes the draws.
    """
    from unseen.report.repair_terminal import render_rename

    with progress():
        result = unseen.rename(
            data,
            out,
            **reading.arguments(),
            copies=copies,
            pool=pool,
            unique=unique,
            undo=undo,
            seed=seed,
        )
    show(result, lambda: render_rename(result), as_json=as_json)


def split(
    data: Path,
    /,
    *,
    out: Path,
    reading: Reading = INFERRED,
    test_share: float = settings.TEST_SHARE,
    keep_names: bool = False,
    pool: Path | None = None,
    seed: int = 0,
    as_json: Json = False,
) -> None:
    """Split a data set into train and test files that share no symbol.

    Parameters
    ----------
    data
        CSV, TSV, JSON, JSON Lines, Parquet or xlsx.
    out
        The folder to write to.
    test_share
        The test side's share of the rows.
    keep_names
        Partition the existing symbols, in place of renaming the test side.
    pool
        Symbols for the test side: one a line, or a symbols file with kinds.
    seed
        Fixes the draws.
    """
    from unseen.report.repair_terminal import render_split

    with progress():
        result = unseen.split(
            data,
            out,
            **reading.arguments(),
            test_share=test_share,
            keep_names=keep_names,
            pool=pool,
            seed=seed,
        )
    show(result, lambda: render_split(result), as_json=as_json)
