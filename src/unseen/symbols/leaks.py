"""Does a symbol, in a slot, give the label away?"""

import logging
from dataclasses import dataclass

import numpy as np

from unseen.arrays import group_sizes, pieces, rank, runs, tally
from unseen.stats.corrections import holm
from unseen.stats.intervals import Proportion, proportion
from unseen.symbols.labels import Labels
from unseen.symbols.rules import SymbolRule
from unseen.symbols.templates import TemplatedRows

_log = logging.getLogger(__name__)
LEVEL = 0.05
_FOLDS = 5
_PRIOR_ROWS = 10.0  # a symbol's label shares are shrunk towards its slot's, as by this many rows


@dataclass(frozen=True)
class Leak:
    """Of the `rows` with `symbol` in `slot`, `rows_with_label` have `label`.

    `other_share` is the label's share where another symbol of its kind fills that slot.
    `p_value` is corrected for the number of tests, and `raw_p_value` is not.
    """

    symbol: str
    slot: int
    label: str
    p_value: float
    raw_p_value: float
    rows: int
    rows_with_label: int
    other_share: float


@dataclass(frozen=True)
class SymbolsOnly:
    """How well the labels can be told from the symbols alone, and from nothing."""

    accuracy: Proportion
    majority_rate: float
    folds: int


def find_leaks(rows: TemplatedRows, labels: Labels, rule: SymbolRule) -> tuple[list[Leak], int]:
    """The leaks, strongest first, and how many tests were made.

    Each symbol, slot and class gets a one-sided Fisher exact test against the other symbols of
    that kind in that slot. Holm's correction keeps the chance of any false alarm within `LEVEL`.
    """
    from scipy.stats import hypergeom

    _log.info("Testing for leaks")
    slots, classes = rows.filler_slots, labels.ids[rows.filler_rows]
    kinds = np.zeros(len(rows.symbols), np.int64)
    if len(rule.kinds) > 1:
        numbers = {kind.name: number for number, kind in enumerate(rule.kinds)}
        kinds = np.array([numbers[rule.kind_of(symbol).name] for symbol in rows.symbols], np.int64)
    strata, _ = rank(slots * len(rule.kinds) + kinds[rows.fillers])
    cells, cell_count = rank(slots * len(rows.symbols) + rows.fillers)
    class_count = len(labels.classes)
    _, examples, hits = np.unique(
        cells * class_count + classes, return_index=True, return_counts=True
    )

    draws, population, marked = (
        group_sizes(groups)[examples] for groups in (cells, strata, strata * class_count + classes)
    )
    # A count at or below its mean has a p-value far above any that survives the correction.
    raised = np.flatnonzero(hits * population > draws * marked)
    tables = np.column_stack([hits - 1, population, marked, draws])[raised]
    distinct, inverse = np.unique(tables, axis=0, return_inverse=True)
    raw = hypergeom.sf(*distinct.T)[inverse.ravel()]
    tests = cell_count * class_count
    corrected = holm(raw, tests)
    names = labels.names
    leaks = [
        Leak(
            symbol=rows.symbols[rows.fillers[examples[i]]],
            slot=int(slots[examples[i]]),
            label=names[classes[examples[i]]],
            p_value=float(p_value),
            raw_p_value=float(raw_p_value),
            rows=int(draws[i]),
            rows_with_label=int(hits[i]),
            other_share=float((marked[i] - hits[i]) / (population[i] - draws[i])),
        )
        for i, p_value, raw_p_value in zip(
            *(values[corrected <= LEVEL] for values in (raised, corrected, raw)), strict=True
        )
    ]
    return sorted(leaks, key=lambda leak: (leak.raw_p_value, -leak.rows_with_label)), tests


def symbols_only_accuracy(rows: TemplatedRows, labels: Labels, seed: int) -> SymbolsOnly:
    """Cross-validate naive Bayes on which symbol fills which slot.

    Evidence is taken relative to the slot, so the number of slots, which belongs to the template,
    counts for nothing.
    """
    class_count, fold_count = len(labels.classes), min(_FOLDS, len(rows))
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    folds = np.empty(len(rows), np.int64)
    folds[shuffled[np.argsort(labels.ids[shuffled], kind="stable")]] = (
        np.arange(len(rows)) % fold_count
    )
    owners, slots = rows.filler_rows, rows.filler_slots
    cells, cell_count = rank(slots * len(rows.symbols) + rows.fillers)
    correct = 0
    for fold in range(fold_count):
        seen = folds[owners] != fold
        seen_classes = labels.ids[owners[seen]]
        by_cell = tally(cells[seen], seen_classes, (cell_count, class_count))
        by_slot = tally(slots[seen], seen_classes, (slots.max() + 1, class_count)).toarray() + 0.5
        by_slot /= by_slot.sum(axis=1, keepdims=True)
        prior = np.log(np.bincount(labels.ids[folds != fold], minlength=class_count) + 0.5)
        held_out = np.flatnonzero(folds == fold)
        for piece in pieces(len(held_out), class_count * int(rows.widths.max())):
            chosen = held_out[piece]
            entries = runs(rows.starts[chosen], rows.widths[chosen])
            counts = by_cell[cells[entries]].toarray()
            evidence = np.log1p(counts / (_PRIOR_ROWS * by_slot[slots[entries]]))
            sums = tally(
                np.repeat(np.arange(len(chosen)), rows.widths[chosen]),
                np.arange(len(entries)),
                (len(chosen), len(entries)),
            )
            correct += int(np.sum((prior + sums @ evidence).argmax(axis=1) == labels.ids[chosen]))
    accuracy = proportion(correct, len(rows))
    assert accuracy is not None
    return SymbolsOnly(accuracy, float(np.bincount(labels.ids).max() / len(rows)), fold_count)
