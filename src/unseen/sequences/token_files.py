"""Users' own token sequences, from a file, an array or lists."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from unseen.arrays import Ints
from unseen.errors import InputError
from unseen.io import names
from unseen.io.columns import find_column
from unseen.io.decoding import decode, read_bytes
from unseen.io.frames import is_frame
from unseen.io.reading import extension, file_format, read_table
from unseen.io.table import ITEM_SEPARATOR, Table
from unseen.words import counted

Split = Literal["auto", "words", "commas", "characters", "lines"]

_COLUMNS = {names.fold(name) for name in ("tokens", "sequence", "sequences", "input_ids", "text")}
_WORD = re.compile(r"[^\s,;\"']+")
_SEPARATOR = re.compile(r"[,;\t]")
# A token, then a separator or the end. The list may stand in brackets.
_LIST = re.compile(r"\[?(?:[^\s,;]*+ *+(?:[,;\t]\s*+|\Z))++")
_REMARK = re.compile(r'# |```|"?sep=."?$')
_GLANCE, _TITLE_LINES = 2000, 6


@dataclass(frozen=True)
class TokenData:
    """Sequences laid end to end. `tokens` index `alphabet`."""

    name: str
    tokens: Ints
    lengths: Ints
    alphabet: tuple[str, ...]
    notes: tuple[str, ...]


def read_sequences(
    data: Any, text: str | None = None, split: Split = "auto", group: str | None = None
) -> TokenData:
    """Read one sequence from each line, list or cell of the column `text`.

    With `group`, each cell is one token, and rows with the same `group` are one sequence.
    """
    if split not in get_args(Split):
        raise InputError(f"split is {split!r}. Use words, commas, characters or lines.")
    name, notes = str(data) if isinstance(data, str | os.PathLike) else "the data", list[str]()
    found = _load(Path(data), text or group, notes) if isinstance(data, str | os.PathLike) else data
    if is_frame(found):
        found = read_table(found)
    if isinstance(found, Table):
        notes += found.notes
        found = _column(found, text, group)
    if isinstance(found, np.ndarray) and found.dtype.kind in "iub" and found.ndim in (1, 2):
        alphabet, tokens = np.unique(found, return_inverse=True)
        lengths = np.full(len(np.atleast_2d(found)), found.shape[-1])
        return TokenData(name, tokens.ravel(), lengths, tuple(map(str, alphabet)), tuple(notes))
    sequences = _sequences(found, name, split, notes)
    try:
        numbers: dict[Any, int] = dict.fromkeys(chain.from_iterable(sequences), 0)
    except TypeError:
        raise InputError(f"{name} nests too deep. Pass a list of lists of tokens.") from None
    if any(token is None or token != token or token == "" for token in numbers):
        raise InputError(f"{name} has a missing token. Fill it in, or cut the sequence there.")
    spellings = {token: _spelling(token) for token in numbers}
    spelled = sorted(set(spellings.values()))
    if alike := _alike(spelled):
        notes.append(f"{alike[0][:40]!r} and {alike[1][:40]!r} are read as different tokens.")
    places = {token: index for index, token in enumerate(spelled)}
    numbers = {token: places[spelling] for token, spelling in spellings.items()}
    tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sequences)), np.int64)
    lengths = np.array([len(each) for each in sequences], np.int64)
    return TokenData(name, tokens, lengths, tuple(spelled), tuple(notes))


def _spelling(token: object) -> str:
    """The token with composed accents, and no spaces around it unless it is one."""
    return unicodedata.normalize("NFC", str(token).strip() or str(token))


def _alike(spelled: list[str]) -> tuple[str, str] | None:
    """Two words that differ only in case, width or a final full stop."""
    first: dict[str, str] = {}
    for word in spelled:
        key = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
        if len(key) > 1 and first.setdefault(key, word) != word:
            return first[key], word
    return None


def _load(path: Path, column: str | None, notes: list[str]) -> Any:
    """An array, a table, or a list of lines or of lists."""
    kind = file_format(path)
    if kind in (".parquet", ".xlsx") or column is not None:
        return read_table(path)
    content = read_bytes(path)
    if content.startswith(b"\x93NUMPY"):
        try:
            return np.load(io.BytesIO(content), allow_pickle=False)
        except (ValueError, EOFError, SyntaxError) as error:
            raise InputError(f"{path} is not an array of tokens: {error}. Save integers.") from None
    body, encoding = decode(content, str(path))
    notes += encoding.notes
    body = unicodedata.normalize("NFC", body).replace("\r\n", "\n").replace("\r", "\n")
    lines = [line for line in body.split("\n") if line.strip() and line.strip(",;\t ")]
    if kind in (".json", ".jsonl"):
        items = _json_items(body, lines)
        return read_table(path) if items is None else items
    if lines and lines[0].startswith(">") and not lines[-1].startswith(">"):
        notes.append("It was read as FASTA: a line that starts with > begins a sequence.")
        return [list("".join(record.split())) for record in re.split(r"(?m)^>.*", body)[1:]]
    delimited = kind in (".csv", ".tsv") and ".txt" not in extension(path).lower()
    if delimited and any(_names_columns(line) for line in lines[:_TITLE_LINES]):
        return read_table(path)
    if remarks := next((n for n, line in enumerate(lines) if not _REMARK.match(line)), 0):
        notes.append(f"Skipped {counted(remarks, 'line')} of remarks at the top.")
    lines = [line for line in lines[remarks:] if line != "```"]
    below = _below_header(path, lines, notes) if len(lines) > 1 else lines
    if delimited and isinstance(below, list) and (found := _SEPARATOR.search("".join(below[:9]))):
        return _cells(below, found[0], str(path))
    return below


def _names_columns(line: str) -> bool:
    words = _WORD.findall(line[:_GLANCE])
    return len(words) <= 30 and not _COLUMNS.isdisjoint(map(names.fold, words))


def _cells(lines: list[str], separator: str, name: str) -> list[list[str]]:
    """Empty cells at the end of a row are a spreadsheet's padding."""
    trimmed = (line.rstrip(f"{separator} ") for line in lines)
    try:
        return list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError(f"{name}: a quoted cell is broken ({error}). Close the quote.") from None


def _json_items(body: str, lines: list[str]) -> list[Any] | None:
    """The lists or tokens of a JSON or JSON Lines file. None if it holds records, or is damaged."""
    for documents in ([body], lines):
        try:
            items = [json.loads(document) for document in documents]
        except (ValueError, RecursionError):
            continue
        if len(items) == 1 and isinstance(items[0], dict) and len(items[0]) == 1:
            items = list(items[0].values())
        items = items[0] if len(items) == 1 and isinstance(items[0], list) else items
        return None if any(isinstance(item, dict) for item in items) else items
    return None


def _below_header(path: Path, lines: list[str], notes: list[str]) -> Table | list[str]:
    """The lines that hold sequences, or the table if the first line names columns."""
    first, rest = _WORD.findall(lines[0]), "\n".join(lines[1:])
    numbered = len(first) > 2 and first == [str(place) for place in range(len(first))]
    if numbered and not set(first) <= set(_WORD.findall(rest)):
        notes.append("The first line numbers the columns, and was skipped.")
        indexed = _SEPARATOR.match(lines[0])
        return [_SEPARATOR.split(line, 1)[-1] if indexed else line for line in lines[1:]]
    strange = any(letter.isalpha() and letter not in rest for letter in set(lines[0]))
    if not strange or any(word in rest for word in first if not word.isdigit()):
        return lines
    several = len(_SEPARATOR.split(lines[0].rstrip(",;\t "))) > 1
    if several and len({word.rstrip("0123456789") for word in first}) > 1:
        return read_table(path)
    notes.append(f"The first line, {lines[0][:40]!r}, looks like a header, and was skipped.")
    return lines[1:]


def _column(table: Table, text: str | None, group: str | None) -> list[Any]:
    key = None if group is None else find_column(table, group, "--group")
    others = [column for column in table.columns if column != key]
    others = [column for column in others if any(table.columns[column])] or others
    usual = [column for column in others if names.fold(column) in _COLUMNS] or others
    if text is None and len(usual) != 1:
        raise InputError(
            f"{table.name}: it is not clear which of {', '.join(map(repr, usual[:10]))} holds the "
            "tokens. Name it with --text, and add --group if each row is one token."
        )
    cells = table.columns[usual[0] if text is None else find_column(table, text, "--text")]
    if key is not None:
        groups: dict[str, list[str]] = {}
        for name, cell in zip(table.columns[key], cells, strict=True):
            groups.setdefault(name, []).append(cell.strip())
        return list(groups.values())
    if any(ITEM_SEPARATOR in cell for cell in cells):
        return [cell.split(ITEM_SEPARATOR) for cell in cells if cell]
    if len(others) > 1 and all(len(cell.strip()) <= 1 for cell in cells):
        raise InputError(
            f"{table.name} has one token a row. Name the column that tells the sequences apart "
            "with --group, or keep only the tokens' column if they are one sequence."
        )
    return [cell for cell in cells if cell.strip()]


def _sequences(found: Any, name: str, split: Split, notes: list[str]) -> list[Sequence[Any]]:
    if not isinstance(found, Iterable) or isinstance(found, dict) or getattr(found, "ndim", 1) == 0:
        raise InputError(f"{name} is not a list of sequences. Pass a path, an array or lists.")
    items = [item.tolist() if hasattr(item, "tolist") else item for item in found]
    if all(isinstance(item, list | tuple) for item in items):
        return items
    if not all(isinstance(item, str) for item in items):
        return [items]
    if split == "auto":
        split = _guess_split(items, name)
        how = "as one token of a single sequence" if split == "lines" else f"as {split}"
        notes.append(f"Each line was read {how.replace('commas', 'a list')}; --split changes that.")
    if split == "lines":
        return [[line.strip() for line in items]]
    if split == "commas":
        return [_listed_tokens(line) for line in items]
    return [line.split() for line in items] if split == "words" else items


def _listed_tokens(line: str) -> list[str]:
    cells = line.strip().strip("[]").rstrip(",; \t").replace(";", ",").replace("\t", ",").split(",")
    return [cell.strip(" \"'") for cell in cells] if re.search("[ \"']", line) else cells


def _guess_split(lines: list[str], name: str) -> Split:
    heads = [line.strip()[:_GLANCE] for line in lines]
    if any(map(_SEPARATOR.search, heads)) and all(map(_LIST.fullmatch, heads[:_GLANCE])):
        return "commas"
    if any(len(head.split()) > 1 for head in heads):
        return "words"
    if (longest := max(map(len, heads))) == 1:
        return "lines"
    if longest <= 20 and 2 * len(set(heads)) <= len(heads):
        raise InputError(
            f"{name}: a line such as {max(heads, key=len)!r} could be one token, or a sequence of "
            "characters. Pass --split lines or --split characters."
        )
    return "characters"
