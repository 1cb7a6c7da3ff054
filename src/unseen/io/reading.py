"""Choose the reader for a path or a data frame."""

import os
import re
from pathlib import Path
from typing import Any, TypeAlias

from unseen.errors import InputError
from unseen.io.decoding import read_bytes
from unseen.io.delimited import read_delimited
from unseen.io.frames import is_frame, read_frame, read_parquet
from unseen.io.records import read_records
from unseen.io.table import Table

# A path, or a pandas or Polars frame.
Data: TypeAlias = Any

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet or xlsx"


def read_table(data: Data) -> Table:
    """Read a file in any supported format, gzipped or not, or a data frame."""
    if is_frame(data):
        return read_frame(data)
    if not isinstance(data, str | os.PathLike):
        raise InputError(
            f"A {type(data).__name__} is not a table. Pass a path, or a pandas or Polars frame."
        )
    path = Path(data)
    content, name = read_bytes(path), str(path)
    suffix = extension(path).lower().removesuffix(".gz")
    if suffix in (".parquet", ".pq") or content[:4] == content[-4:] == b"PAR1":
        return read_parquet(content, name)
    if suffix in (".xlsx", ".xlsm"):
        from unseen.io.workbook import read_workbook

        return read_workbook(content, name)
    if suffix in (".json", ".jsonl", ".ndjson") or (not suffix and re.match(rb"\s*[\[{]", content)):
        return read_records(content, name)
    if suffix in _SEPARATORS or not suffix:
        return read_delimited(content, name, _SEPARATORS.get(suffix, ","))
    raise InputError(f"{name}: {suffix} files are not supported. Save the table as {_FORMATS}.")


def extension(path: Path) -> str:
    """A file's extension, with `.gz` if it has that too: `.csv.gz`."""
    return "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
