"""Does one symbol, in a slot or in a role, give the label away?"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from unseen.arrays import Bools, Floats, Ints, distinct_counts, rank
from unseen.names.contexts import NameShuffle, Placed, Role, described, plainness
from unseen.names.labels import Labels
from unseen.names.rules import SymbolRule
from unseen.names.templates import TemplatedRows
from unseen.results import PYTHON_ONLY
from unseen.settings import FALSE_ALARMS
from unseen.stats.corrections import holm
from unseen.stats.fisher import hypergeometric_tail
from unseen.stats.permutation import permutation_p_values

_log = logging.getLogger(__name__)
LEVEL = FALSE_ALARMS
_TABLES_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Leak:
    """A symbol whose presence in one context predicts the label.

    Attributes:
        symbol: The symbol.
        slot: The slot that it fills or, if the context is not a slot, the one that it fills most.
        label: The label that it predicts.
        p_value: The p-value, corrected for all the tests of the audit.
        raw_p_value: The p-value of Fisher's exact test, before that correction.
        rows: The number of rows with the symbol in this context.
        rows_with_label: The number of those that have the label.
        other_share: The label's share of the rows with another symbol of its kind in this context.
        role: The words around the symbol, if those are the context.
        where: The context in words.
        leaking_rows: The indices of the rows that have both the symbol there and the label.
    """

    symbol: str
    slot: int
    label: str
    p_value: float
    raw_p_value: float
    rows: int
    rows_with_label: int
    other_share: float
    role: str | None = None
    where: str = ""
    leaking_rows: Ints = field(kw_only=True, repr=False, compare=False, metadata=PYTHON_ONLY)


class _Tables(NamedTuple):
    """Two-by-two tables. Each has a code: (stratum × symbols + symbol) × classes + class.

    Of its stratum's `population`, `marked` have its class, `draws` its symbol, and `hits` both.
    """

    codes: Ints
    hits: Ints
    population: Ints
    marked: Ints
    draws: Ints

    def take(self, at: Ints | Bools) -> "_Tables":
        return _Tables(*(column[at] for column in self))

    def could_reach(self, level: float) -> "_Tables":
        """Leave out the tables in which even `hits` hits in a row are likelier than `level`."""
        floor = self.hits * np.log((self.marked - self.hits + 1) / self.population)
        return self.take(floor <= np.log(level))

    def surprise(self) -> Floats:
        """Each table's log likelihood ratio, against the class's share in the stratum."""
        hits, draws = self.hits, self.draws
        expected = draws * self.marked / self.population
        return rel_entr(hits, expected) + rel_entr(draws - hits, draws - expected)


def _raised_tables(entries: Ints, shape: tuple[int, int]) -> Iterator[tuple[_Tables, int]]:
    """Yield the tables in which a symbol has more than its share of a class, some strata at a time.

    `entries` has the table's code for each symbol in each context of each row, and `shape` the
    numbers of symbols and classes. With the tables comes the number of tests in those strata.
    """
    size, (every_code, every_count) = prod(shape), distinct_counts(entries)
    firsts = np.unique(every_code[_TABLES_AT_ONCE::_TABLES_AT_ONCE] // size) * size
    cuts = np.searchsorted(every_code, firsts)
    for codes, hits in zip(np.split(every_code, cuts), np.split(every_count, cuts), strict=True):
        cells, classes = np.divmod(codes, shape[1])
        strata = codes // size - codes[:1] // size
        draws, cell_count = _totals(cells - cells[:1], hits)
        population = _totals(strata, hits)[0]
        marked = _totals(strata * shape[1] + classes, hits)[0]
        raised = np.flatnonzero(hits * population > draws * marked)
        yield _Tables(codes, hits, population, marked, draws).take(raised), cell_count * shape[1]


def _totals(keys: Ints, counts: Ints) -> tuple[Ints, int]:
    """For each count, the sum of all those with its key. Also the number of distinct keys."""
    numbers, distinct = rank(keys)
    return np.bincount(numbers, counts).astype(np.int64)[numbers], distinct


def _candidates(entries: Ints, shape: tuple[int, int], level: float) -> tuple[_Tables, int]:
    """The tables that could pass Holm's correction at `level`, and the number of all tests."""
    parts, tests, raised = [], 0, 0
    for tables, count in _raised_tables(entries, shape):
        parts.append(tables.could_reach(level))
        tests, raised = tests + count, raised + len(tables.codes)
    joined = _Tables(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.could_reach(level / max(tests - raised, 1)), tests


def find_leaks(
    rows: TemplatedRows,
    labels: Labels,
    rule: SymbolRule,
    groups: Ints | None = None,
    level: float = LEVEL,
    seed: int = 0,
) -> tuple[list[Leak], int]:
    """The leaks, strongest first, and how many tests were made.

    Each symbol, context and class gets a one-sided Fisher exact test against the other symbols of
    that kind in that context, with Holm's correction. That takes rows as independent. Where some
    share a group, a leak must also beat the strongest that dealing the names out again produces
    (Westfall and Young's max-T test). The chance of any false alarm is then within `level`.
    """
    if not rows.with_symbols:
        return [], 0
    _log.info("Testing for leaks")
    placed, shape = Placed.of(rows, rule), (len(rows.symbols), len(labels.classes))
    entries = (rank(placed.strata)[0] * shape[0] + placed.symbols) * shape[1]
    entries += labels.ids[placed.rows]
    tables, tests = _candidates(entries, shape, level)
    raw = hypergeometric_tail(tables.hits, tables.population, tables.marked, tables.draws)
    corrected = holm(raw, tests)
    kept = corrected <= level
    if kept.any() and groups is not None and groups.max() + 1 < len(rows):
        shuffle = NameShuffle(placed, groups, np.random.default_rng(seed))

        def strongest() -> float:
            dealt = entries + (shuffle()[shuffle.owners] - placed.symbols) * shape[1]
            return max(each.surprise().max(initial=0) for each, _ in _raised_tables(dealt, shape))

        by_groups = permutation_p_values(tables.take(kept).surprise(), strongest, level)
        corrected[kept] = np.maximum(corrected[kept], by_groups)
        kept = corrected <= level
    tables, raw, corrected = tables.take(kept), raw[kept], corrected[kept]
    leaking = np.flatnonzero(np.isin(entries, tables.codes))
    leaking = leaking[np.argsort(entries[leaking], kind="stable")]
    by_table = np.split(leaking, np.cumsum(tables.hits))
    leaks: dict[tuple[int, int, int], Leak] = {}
    contexts = [placed.contexts[placed.numbers[own[0]]] for own in by_table[:-1]]
    for at in np.lexsort((raw, np.array(list(map(plainness, contexts))))).tolist():
        own, context = by_table[at], contexts[at]
        symbol, label = divmod(int(tables.codes[at]) % prod(shape), shape[1])
        slot = int(np.bincount(placed.slots[own]).argmax())
        others = tables.population[at] - tables.draws[at]
        leak = Leak(
            symbol=rows.symbols[symbol],
            slot=slot,
            label=labels.names[label],
            p_value=float(corrected[at] * FALSE_ALARMS / level),
            raw_p_value=float(raw[at]),
            rows=int(tables.draws[at]),
            rows_with_label=int(tables.hits[at]),
            other_share=float((tables.marked[at] - tables.hits[at]) / others),
            role=str(context) if isinstance(context, Role) else None,
            where=described(context),
            leaking_rows=placed.rows[own],
        )
        # Contexts overlap, so each symbol, label and slot is reported in its plainest alone.
        leaks.setdefault((symbol, label, slot), leak)
    return sorted(leaks.values(), key=lambda leak: leak.raw_p_value), tests
