"""Excel workbooks, through openpyxl, which can also write them back with their other sheets."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any

import openpyxl
from openpyxl.utils.exceptions import IllegalCharacterError

from unseen.errors import InputError, LimitError
from unseen.io.grid import Grid, NumberedRow, filled, read_grid
from unseen.io.names import is_usual
from unseen.io.table import Changes, Table, cell_text, cell_value, no_rows

_MOST_ROWS = 1 << 20


@dataclass(frozen=True)
class _Origin:
    content: bytes
    sheet: str
    lines: Sequence[int]

    def encode(self, table: Table, rows: Sequence[int], changes: Changes) -> bytes:
        # A formula would point at other cells once its row moves, so it then becomes its value.
        moved = list(rows) != list(range(len(table)))
        with _quiet():
            book = openpyxl.load_workbook(io.BytesIO(self.content), data_only=moved)
        sheet = book[self.sheet]
        lines = self.lines
        if moved:
            lines = self._rearrange(sheet, rows)
        for number, column in enumerate(table.columns, start=1):
            for line, row, text in zip(lines, rows, changes.get(column, ()), strict=False):
                if text != table.columns[column][row]:
                    cell = sheet.cell(line, number)
                    _store(cell, cell_value(text, cell.value))
        output = io.BytesIO()
        book.save(output)
        return output.getvalue()

    def _rearrange(self, sheet: Any, rows: Sequence[int]) -> range:
        first = self.lines[0]
        old = list(sheet.iter_rows(min_row=first))
        sheet.delete_rows(first, len(old))
        for line, row in enumerate(rows, start=first):
            for source in old[self.lines[row] - first]:
                cell = sheet.cell(line, source.column)
                _store(cell, source.value)
                cell._style = copy(source._style)
        return range(first, first + len(rows))


def new_workbook(rows: Sequence[Sequence[str]]) -> bytes:
    """A workbook with these rows of text."""
    if len(rows) > _MOST_ROWS:
        raise LimitError(f"A sheet holds at most {_MOST_ROWS:,} rows. Write CSV or Parquet.")
    book, output = openpyxl.Workbook(), io.BytesIO()
    for line, row in enumerate(rows, start=1):
        for column, text in enumerate(row, start=1):
            _store(book.active.cell(line, column), text)
    book.save(output)
    return output.getvalue()


def _store(cell: Any, value: object) -> None:
    try:
        cell.value = value
    except IllegalCharacterError:
        raise InputError(
            f"A workbook cannot hold the control character in {value!r}. Remove it."
        ) from None
    if isinstance(value, str):
        cell.data_type = "s"  # or text that starts with "=" would become a formula


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide openpyxl's remarks on styles and extensions, which have no bearing on the cells."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        yield


def read_workbook(content: bytes, name: str) -> Table:
    """Read the first visible sheet with a usual column name, or else the longest."""
    grids: dict[str, Grid] = {}
    failures = []
    for title, rows in _sheets(content, name).items():
        if any(filled(cells) for _, cells in rows):
            try:
                grids[title] = read_grid(iter(rows), f"{name}, sheet {title!r}", ragged=True)
            except InputError as error:
                failures.append(error)
    usual = [title for title, grid in grids.items() if any(map(is_usual, grid.columns))]
    if failures and not usual:
        raise failures[0]
    if not grids:
        raise no_rows(name)
    title = usual[0] if usual else max(grids, key=lambda title: len(grids[title].lines))
    grid = grids[title]
    notes = grid.notes
    if len(grids) + len(failures) > 1:
        notes += (f"The workbook has several sheets; only {title!r} was read.",)
    return Table(name, grid.columns, _Origin(content, title, grid.lines), notes)


def _sheets(content: bytes, name: str) -> dict[str, list[NumberedRow]]:
    sheets = {}
    try:
        with _quiet():
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs record a wrong size
                    rows = [[cell_text(value) for value in row] for row in sheet.values]
                    width = max(map(len, rows), default=0)
                    padded = (row + [""] * (width - len(row)) for row in rows)
                    sheets[sheet.title] = list(enumerate(padded, start=1))
    except Exception as error:  # the zip and XML layers each have their own kinds
        raise InputError(
            f"{name} is not a readable xlsx workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    return sheets
