"""Put values and rows into the sheets of a workbook, and save it."""

import gc
import io
import re
import sys
import warnings
from collections.abc import Sequence
from copy import copy
from typing import Any

import openpyxl
from openpyxl.formula.translate import Translator

from unseen.errors import InputError, LimitError

_MOST_ROWS, _LONGEST_CELL = 1 << 20, 32_767
# What XML cannot hold is written as _xHHHH_, and so is the first character of such a spelling.
_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_STYLES = ("font", "fill", "border", "alignment", "number_format", "protection")


def load(content: bytes, **options: bool) -> Any:
    """A workbook, without openpyxl's remarks on styles, which have no bearing on the cells."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        return openpyxl.load_workbook(io.BytesIO(content), **options)


def check_rows(rows: int) -> None:
    """Refuse more rows than a sheet holds."""
    if rows > _MOST_ROWS:
        raise LimitError(f"A sheet holds at most {_MOST_ROWS:,} rows. Use CSV or Parquet.")


def store(cell: Any, value: object) -> None:
    """Set a cell's value. Text stays text, even if it starts with "="."""
    if not isinstance(value, str):
        cell.value = value
        return
    text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    if len(text) > _LONGEST_CELL:  # openpyxl would cut it short
        raise LimitError(
            f"A workbook's cell holds at most {_LONGEST_CELL:,} characters, and {value[:40]!r}… "
            f"has {len(text):,}. Use CSV or Parquet."
        )
    cell.value, cell.data_type = text, "s"


def rearrange(sheet: Any, wanted: Sequence[int], table: Sequence[int], width: int) -> range:
    """Replace a table's rows with copies of the `wanted` ones, and return their new row numbers.

    `table` has the sheet's row numbers of the old rows, and `width` is the number of columns.
    """
    old = {line: [copy(sheet.cell(line, n + 1)) for n in range(width)] for line in set(wanted)}
    looks = {
        cell.style_id: [copy(getattr(cell, part)) for part in _STYLES]
        for cell in {cell.style_id: cell for cells in old.values() for cell in cells}.values()
    }
    ids = {line: [cell.style_id for cell in cells] for line, cells in old.items()}
    lines = range(table[0], table[0] + len(wanted))
    sizes = {line: copy(own) for line, own in sheet.row_dimensions.items()}
    for line in range(table[0], max(table[-1] + 1, lines.stop)):
        sheet.row_dimensions.pop(line, None)
    for line, source in zip(lines, wanted, strict=True):
        if source in sizes:
            own = sheet.row_dimensions[line]
            own.height, own.hidden = sizes[source].height, sizes[source].hidden
    for line in range(lines.stop, table[-1] + 1):
        for cell in (sheet.cell(line, column + 1) for column in range(width)):
            cell.hyperlink = cell.comment = cell.value = None
            cell.style = "Normal"
    for line, source in zip(lines, wanted, strict=True):
        for before, style in zip(old[source], ids[source], strict=True):
            cell, value = sheet.cell(line, before.column), before.value
            cell.hyperlink, cell.comment = copy(before.hyperlink), copy(before.comment)
            if before.data_type == "f" and isinstance(value, str):
                value = Translator(value, before.coordinate).translate_formula(cell.coordinate)
            cell.value, cell.data_type = value, before.data_type
            if cell.style_id != style:
                for part, look in zip(_STYLES, looks[style], strict=True):
                    setattr(cell, part, look)
    for each in sheet.tables.values():
        each.ref = re.sub(rf"(?<=\D){table[-1]}$", str(lines[-1]), each.ref)
        if each.autoFilter:
            each.autoFilter.ref = each.ref
    return lines


def new_workbook(rows: Sequence[Sequence[str]]) -> bytes:
    """A workbook with these rows of text."""
    check_rows(len(rows))
    book = openpyxl.Workbook()
    for line, row in enumerate(rows, start=1):
        for column, text in enumerate(row, start=1):
            store(book.active.cell(line, column), text)
    return saved(book)


def saved(book: Any) -> bytes:
    """The bytes of a workbook's file. openpyxl writes each sheet to the temporary folder first."""
    output, hook = io.BytesIO(), sys.unraisablehook
    try:
        try:
            book.save(output)
            return output.getvalue()
        except OSError as error:
            reason = error.strerror
            sys.unraisablehook = lambda _: None  # its writer fails once more as it is collected
        gc.collect()
    finally:
        sys.unraisablehook = hook
    raise InputError(
        f"The workbook cannot be written: {reason}. Free some space in the temporary folder, or "
        "set TMPDIR to another."
    )
