"""Rename rows of a data set, holding back those whose labels could become wrong."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from unseen.data.paths import Place, leaves_of
from unseen.data.records import Records
from unseen.errors import InputError
from unseen.names.dataset import Dataset
from unseen.names.options import DrawingOptions
from unseen.names.renaming.dealer import Dealer
from unseen.names.renaming.edits import RowEdits, changed_values
from unseen.names.renaming.holding import Hold, held_rows
from unseen.names.renaming.pool import read_pool
from unseen.names.renaming.renamer import Renamer
from unseen.names.renaming.review import review
from unseen.names.renaming.supply import GrammaticalSupply
from unseen.names.rules import SymbolRule
from unseen.names.tokens import canonical, tokenize
from unseen.words import counted

_log = logging.getLogger(__name__)
# Below this share of the rows, discovered symbols are not worth renaming.
_FEWEST_ROWS = 0.05


@dataclass(frozen=True)
class Renamed:
    """Each row's new values, the edits that made them, and a rule for the old and new symbols."""

    changes: list[dict[Place, Any]]
    edits: list[RowEdits]
    rule: SymbolRule
    fresh_symbols: int
    notes: list[str]


class Renaming:
    """The renaming of one data set. No fresh symbol occurs anywhere in its records.

    Args:
        dataset: The data, with its symbols found.
        options: Where fresh symbols come from, and whether to hold rows back.
        seed: Fixes the draws.
        unique: Whether no fresh symbol may be used in two rows.
        most: A cap on the number of first names of one gender.
        avoid: More words that may not be used as fresh symbols.
    """

    def __init__(
        self,
        dataset: Dataset,
        options: DrawingOptions,
        seed: int,
        *,
        unique: bool = False,
        most: int | None = None,
        avoid: Iterable[str] = (),
    ) -> None:
        self._dataset, self._pool = dataset, read_pool(options.pool, dataset.rule)
        words = chain(
            avoid,
            dataset.labels.names if dataset.labels else (),
            _words_in(dataset.examples.records),
        )
        supply = GrammaticalSupply(
            dataset.rows, dataset.rule, seed, words, self._pool, nonce=options.style == "nonce"
        )
        self.dealer = Dealer(
            supply, dataset.rows.symbols, unique=unique, locale=options.locale, most=most
        )
        self.renamer = Renamer(dataset, self.dealer)
        self.held: dict[int, Hold] = held_rows(dataset) if options.hold else {}
        if dataset.discovery is not None or not self.renamable:
            self._check_enough()

    @property
    def renamable(self) -> list[int]:
        """The rows that have a symbol, and are not held."""
        widths = self._dataset.rows.widths.tolist()
        return [row for row, width in enumerate(widths) if width and row not in self.held]

    def _check_enough(self) -> None:
        dataset, found = self._dataset, len(self.renamable)
        if found >= _FEWEST_ROWS * len(dataset.rows):
            return
        rows = counted(len(dataset.rows), "row")
        cause = (
            f"Too few rows can be renamed: of the {rows} of {dataset.name}, "
            f"{dataset.rows.with_symbols:,} had people or other symbols that are safe to rename."
        )
        fix = "To rename other words, name them with `kinds`, `symbols` or `symbols_file`."
        if reasons := Counter(self.held.values()):
            [(hold, _)] = reasons.most_common(1)
            cause += (
                f" Of those, {len(self.held):,} would be held, most for one reason. {hold.value}"
            )
            fix += " To rename held rows all the same, pass `hold=False`."
        raise InputError(f"{cause} {fix}")

    def rename(self, rows: Sequence[int], *, consistent: bool = False) -> Renamed:
        """Rename these rows, each with a mapping of its own. A row may be listed several times.

        With `consistent`, all the first copies share one mapping, all the second copies another,
        and so on.
        """
        dataset, renamer = self._dataset, self.renamer
        edits: dict[int, RowEdits] = {}
        for copy in _copies(rows) if consistent else [range(len(rows))]:
            if consistent:
                own = (rows[number] for number in copy)
                self.dealer.fix(
                    (dataset.rows.row_symbols(r), renamer.text(r, carried=True))
                    for r in own
                    if r not in self.held
                )
            for number in copy:
                if number % 20_000 == 0:
                    _log.info("Renaming: row %s of %s", f"{number:,}", f"{len(rows):,}")
                row = rows[number]
                kept = row in self.held or not dataset.rows.widths[row]
                edits[number] = RowEdits(row, []) if kept else renamer.edits(row)
        ordered = [edits[number] for number in range(len(rows))]
        changes = [changed_values(dataset.examples.records, each) for each in ordered]
        rule = renamer.rule()
        notes = review(dataset, rows, ordered, rule) + self.pool_notes()
        return Renamed(changes, ordered, rule, len(self.dealer.dealt()), notes)

    def pool_notes(self) -> list[str]:
        """What the user should know of how the pool was used."""
        if self._pool is not None and not any(look.is_pooled for look in self.dealer.decks):
            return [
                "The pool was not used: words stand in only for words, and numbers for numbers."
            ]
        missing = self.dealer.shortfall()
        return [f"The pool had too few unused symbols, so {missing:,} were made up."] * bool(
            missing
        )


def _copies(rows: Sequence[int]) -> list[list[int]]:
    """Group the positions in `rows`: the first copy of each row, then the second, and so on."""
    copies: list[list[int]] = []
    seen: dict[int, int] = {}
    for number, row in enumerate(rows):
        seen[row] = copy = seen.get(row, -1) + 1
        copies += [[]] * (copy == len(copies))
        copies[copy].append(number)
    return copies


def _words_in(records: Records) -> Iterator[str]:
    """The distinct tokens of every string in the records."""
    pieces: set[str] = set()
    for field in records.fields:
        for value in records.values(field):
            for _, leaf in [((), value)] if isinstance(value, str) else leaves_of(value, ()):
                pieces.update(leaf.split() if isinstance(leaf, str) else ())
    return (token for piece in pieces for token in tokenize(canonical(piece)))
