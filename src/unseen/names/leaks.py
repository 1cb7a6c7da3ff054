"""Does one symbol, in a slot or in a role, give the label away?"""

import logging
from dataclasses import dataclass, field

import numpy as np
from scipy.special import rel_entr

from unseen.arrays import Floats, Ints, distinct_counts, rank, run_heads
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


class _Tables:
    """A two-by-two table for each stratum, symbol and class that occur together."""

    def __init__(self, strata: Ints, symbols: Ints, classes: Ints, shape: tuple[int, int]) -> None:
        self.entries = (strata * shape[0] + symbols) * shape[1] + classes
        self.codes, self.hits = distinct_counts(self.entries)
        cells, self.classes = np.divmod(self.codes, shape[1])
        strata, self.symbols = np.divmod(cells, shape[0])
        cells = np.cumsum(run_heads(cells)) - 1
        self.tests = (int(cells[-1]) + 1) * shape[1]
        self.draws, self.population, self.marked = (
            np.bincount(groups, self.hits).astype(np.int64)[groups]
            for groups in (cells, strata, rank(strata * shape[1] + self.classes)[0])
        )
        self.raised = np.flatnonzero(self.hits * self.population > self.draws * self.marked)

    def fisher(self, level: float) -> tuple[Ints, Floats]:
        """The tables that could pass Holm's correction at this level, and their p-values.

        One cannot if the chance that its very first draws are all hits is too high already.
        """
        at = self.raised
        floor = self.hits[at] * np.log((self.marked - self.hits + 1)[at] / self.population[at])
        at = at[floor <= np.log(level / max(self.tests - len(at), 1))]
        counts = (each[at] for each in (self.hits, self.population, self.marked, self.draws))
        return at, hypergeometric_tail(*counts)

    def surprise(self, at: Ints) -> Floats:
        """The log likelihood ratio of the tables `at`, against the class's share in the stratum."""
        hits, draws = self.hits[at], self.draws[at]
        expected = draws * self.marked[at] / self.population[at]
        return rel_entr(hits, expected) + rel_entr(draws - hits, draws - expected)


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
    strata, classes = rank(placed.strata)[0], labels.ids[placed.rows]
    tables = _Tables(strata, placed.symbols, classes, shape)
    found, raw = tables.fisher(level)
    corrected = holm(raw, tables.tests)
    kept = corrected <= level
    found, raw, corrected = found[kept], raw[kept], corrected[kept]
    if len(found) and groups is not None and groups.max() + 1 < len(rows):
        shuffle = NameShuffle(placed, groups, np.random.default_rng(seed))

        def strongest() -> float:
            other = _Tables(strata, shuffle()[shuffle.owners], classes, shape)
            return float(other.surprise(other.raised).max(initial=0))

        by_groups = permutation_p_values(tables.surprise(found), strongest, level)
        kept = by_groups <= level
        found, raw, corrected = found[kept], raw[kept], np.maximum(corrected, by_groups)[kept]
    entries = np.flatnonzero(np.isin(tables.entries, tables.codes[found]))
    entries = entries[np.argsort(tables.entries[entries], kind="stable")]
    by_table = np.split(entries, np.cumsum(tables.hits[found]))
    leaks: dict[tuple[int, int, int], Leak] = {}
    contexts = [placed.contexts[placed.numbers[own[0]]] for own in by_table[:-1]]
    for index in np.lexsort((raw, np.array(list(map(plainness, contexts))))).tolist():
        at, own, context = found[index], by_table[index], contexts[index]
        symbol, label = tables.symbols[at], tables.classes[at]
        slot = int(np.bincount(placed.slots[own]).argmax())
        others = tables.population[at] - tables.draws[at]
        leak = Leak(
            symbol=rows.symbols[symbol],
            slot=slot,
            label=labels.names[label],
            p_value=float(corrected[index] * FALSE_ALARMS / level),
            raw_p_value=float(raw[index]),
            rows=int(tables.draws[at]),
            rows_with_label=int(tables.hits[at]),
            other_share=float((tables.marked[at] - tables.hits[at]) / others),
            role=str(context) if isinstance(context, Role) else None,
            where=described(context),
            leaking_rows=placed.rows[own],
        )
        # Contexts overlap, so each symbol, label and slot is reported in its plainest alone.
        leaks.setdefault((symbol, label, slot), leak)
    return sorted(leaks.values(), key=lambda leak: leak.raw_p_value), tables.tests
