"""A workbook's formulas: which ones an edit would spoil, and how the others keep their values."""

import io
import zipfile
from collections.abc import Collection, Iterator, Mapping
from datetime import date, time, timedelta
from typing import Any
from xml.etree import ElementTree

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.utils.datetime import to_excel

from unseen.data.sources import sheets

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def spoilt(
    book: Any, title: str, edited: Collection[tuple[int, int]], moved: range
) -> Iterator[str]:
    """Say of each formula that would no longer hold why that is.

    In the sheet `title`, the cells at the `edited` lines and columns change, and the `moved` lines
    are put in other places. A formula in such a line may read its own line, as it moves with it.
    """
    for sheet in book.worksheets:
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            where, is_here = f"The formula in {sheet.title}!{cell.coordinate}", sheet.title == title
            if is_here and (cell.row, cell.column) in edited:
                yield f"{where} would be replaced by text."
            elif moved and _reads_moved_lines(cell, title, moved):
                yield f"{where} depends on where the rows are, and they would move."


def _reads_moved_lines(cell: Any, title: str, moved: range) -> bool:
    """Whether a formula could change by the move. One that cannot be followed is taken to."""
    moves = cell.parent.title == title and cell.row in moved
    if not isinstance(cell.value, str):  # an array formula
        return True
    try:
        tokens = [token for token in Tokenizer(cell.value).items if token.subtype == Token.RANGE]
        for token in tokens:
            sheet, _, cells = token.value.rpartition("!")
            _, first, _, last = range_boundaries(cells)
            is_in_table = (sheet.strip("'").replace("''", "'") or cell.parent.title) == title
            numbers = cells.replace("$", "", cells.startswith("$")).replace(":$", ":")
            is_fixed = first is None or numbers.count("$") > numbers.count(":")
            if is_in_table and (first or 1) < moved.stop and (last or moved.stop) >= moved.start:
                if not (moves and first == last == cell.row and "$" not in numbers):
                    return True
            elif moves and not is_fixed:
                return True
    except (TokenizerError, ValueError):  # a name, or a reference to a table
        return True
    return False


def with_saved_values(
    content: bytes, book: Any, original: bytes, sources: Mapping[str, Mapping[int, int]]
) -> bytes:
    """Give each formula in `content`, which openpyxl wrote from `book`, its value in `original`.

    openpyxl drops those values, and programs other than spreadsheets read nothing else. `sources`
    has, for each sheet whose rows were rewritten, the old line of each new one.
    """
    values, output = sheets.load(original, data_only=True), io.BytesIO()
    titles = {sheet.path.lstrip("/"): sheet.title for sheet in book.worksheets}
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            part = old.read(name)
            if name in titles and b"</f>" in part:
                part = _filled(part, values[titles[name]], sources.get(titles[name], {}))
            new.writestr(name, part)
    return output.getvalue()


def _filled(part: bytes, values: Any, sources: Mapping[int, int]) -> bytes:
    root = ElementTree.fromstring(part)
    for cell in root.iterfind(f".//{{{_MAIN}}}c[{{{_MAIN}}}f]"):
        line, column = coordinate_to_tuple(cell.attrib["r"])
        old, holder = values.cell(sources.get(line, line), column), cell.find(f"{{{_MAIN}}}v")
        if (value := old.value) is None or holder is None:
            continue
        if isinstance(value, date | time | timedelta):
            kind, value = "n", to_excel(value, values.parent.epoch)
        elif isinstance(value, bool):
            kind, value = "b", int(value)
        else:
            kind = "str" if old.data_type == "s" else old.data_type
        cell.set("t", kind)
        holder.text = str(value)
    ElementTree.register_namespace("", _MAIN)
    return ElementTree.tostring(root, encoding="utf-8")
