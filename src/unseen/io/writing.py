"""Write outputs whole or not at all, and never over an input."""

import gzip
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from unseen.errors import InputError
from unseen.io.reading import extension, file_format
from unseen.io.table import Changes, Table


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse outputs that are an input, a folder, or one another. Call it before long work."""
    sources = [path for path in inputs if path is not None]
    seen = set()
    for path in filter(None, outputs):
        try:
            clash = path.exists() and any(s.exists() and path.samefile(s) for s in sources)
            is_folder = path.is_dir()
        except OSError as error:
            raise _unwritable(path, error) from None
        if clash:
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
        if is_folder:
            raise InputError(f"{path} is a folder. Name a file to write.")
        if path.resolve() in seen:
            raise InputError(f"Two outputs would both be {path}. Give them different names.")
        seen.add(path.resolve())


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its target, and only then move them all into place."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".unseen-{uuid.uuid4().hex}.part")
            with drafts[path].open("xb") as file:
                file.write(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def output_extension(table: Table) -> str:
    """The extension for files like this table's. A data frame is written as Parquet."""
    return ".parquet" if table.path is None else extension(table.path)


def check_format(table: Table, out: Path) -> None:
    """Refuse a name that claims another format than the table's own."""
    own = output_extension(table)
    if own and file_format(out) != file_format(Path(f"data{own}")):
        raise InputError(f"The output keeps the input's format. Give {out} the extension {own}.")


def table_bytes(table: Table, rows: Sequence[int], changes: Changes) -> bytes:
    """Some rows of a table, with changed cells, in the format that it came in."""
    return table.origin.encode(table, rows, changes)


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be written: {error.strerror}. Choose a writable folder with free space."
    )
