"""Users' own token sequences, from a file, an array or lists."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import numpy as np

from unseen.arrays import Ints
from unseen.commands.bound.options import Split
from unseen.commands.bound.token_layouts import GLANCE, SEPARATOR, column_items, load_items
from unseen.data.reading import is_in_memory, read_records
from unseen.data.records import Records
from unseen.doubts import Doubt
from unseen.errors import InputError

# A token, then a separator or the end. The list may stand in brackets.
_LIST = re.compile(r"\[?(?:[^\s,;]*+ *+(?:[,;\t]\s*+|\Z))++")


@dataclass(frozen=True)
class TokenData:
    """Sequences laid end to end. `tokens` index `alphabet`."""

    name: str
    tokens: Ints
    lengths: Ints
    alphabet: tuple[str, ...]
    notes: tuple[str | Doubt, ...]


def read_sequences(
    data: Any, text: str | None = None, split: Split = "auto", group: str | None = None
) -> TokenData:
    """Read one sequence from each line, list or cell of the column `text`.

    With `group`, each cell is one token, and rows with the same `group` are one sequence.
    """
    if split not in get_args(Split):
        raise InputError(f"split is {split!r}. Use words, commas, characters or lines.")
    name, notes = (
        str(data) if isinstance(data, str | os.PathLike) else "the data",
        list[str | Doubt](),
    )
    found = (
        load_items(Path(data), text or group, notes)
        if isinstance(data, str | os.PathLike)
        else data
    )
    if is_in_memory(found):
        found = read_records(found)
    if isinstance(found, Records):
        notes += (*found.notes, *found.doubts)
        found = column_items(found, text, group)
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


def _sequences(
    found: Any, name: str, split: Split, notes: list[str | Doubt]
) -> list[Sequence[Any]]:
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
        message = f"Each line was read {how.replace('commas', 'a list')}; --split changes that."
        notes.append(Doubt("guessed_tokens", message, option="--split"))
    if split == "lines":
        return [[line.strip() for line in items]]
    if split == "commas":
        return [_listed_tokens(line) for line in items]
    return [line.split() for line in items] if split == "words" else items


def _listed_tokens(line: str) -> list[str]:
    cells = line.strip().strip("[]").rstrip(",; \t").replace(";", ",").replace("\t", ",").split(",")
    return [cell.strip(" \"'") for cell in cells] if re.search("[ \"']", line) else cells


def _guess_split(lines: list[str], name: str) -> Split:
    heads = [line.strip()[:GLANCE] for line in lines]
    if any(map(SEPARATOR.search, heads)) and all(map(_LIST.fullmatch, heads[:GLANCE])):
        return "commas"
    if any(len(head.split()) > 1 for head in heads):
        return "words"
    if (longest := max(map(len, heads))) == 1:
        return "lines"
    if longest <= 20 and 2 * len(set(heads)) <= len(heads):
        raise InputError(
            f"{name}: a line such as {max(heads, key=len)!r} could be one token, or a sequence of "
            "characters. Pass `split='lines'` or `split='characters'`."
        )
    return "characters"
