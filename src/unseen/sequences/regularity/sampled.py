"""Estimates of rephrasability at sampled prefixes, for any process."""

from dataclasses import dataclass

import numpy as np

from unseen.arrays import Ints
from unseen.sequences.coupling import cost_range, coupled_continuations, transport_cost
from unseen.sequences.protocols import Process, laws_along, open_cursor
from unseen.sequences.sampling import draw_tokens, run_cursor, sample_sequences

LONGEST = 200
_PREFIXES, _COUPLED, _TRANSPORTED = 12, 400, 100
_POSITIONS = (0, 0, 1, 2, 4, 8)


@dataclass(frozen=True)
class SampledCost:
    """A 95% interval for the largest cost at `prefixes` sampled changes, within `length` tokens.

    Other prefixes may cost more, so only `low` speaks of r itself. `transport` is the estimator of
    Appendix J, from `completions` of each context. `transport_bias` is what that estimator gives
    when nothing was changed, where the truth is 0.
    """

    low: float
    high: float
    transport: float
    transport_bias: float
    prefixes: int
    completions: int
    length: int


def sampled_cost(process: Process, length: int, rng: np.random.Generator) -> SampledCost | None:
    """The estimates over the first `LONGEST` tokens at most. None if no token could be changed."""
    length = min(length, LONGEST)
    if length < 2 or not (changes := _changes(process, length, rng)):
        return None
    ranges, estimates, equal = [], [], np.ones(_TRANSPORTED)
    for contexts in changes:
        later = process.prompt_length + length - contexts.shape[1]
        cursors = (open_cursor(process, np.tile(context, (_COUPLED, 1))) for context in contexts)
        left, right = coupled_continuations(next(cursors), next(cursors), later, rng)
        ranges.append(cost_range(left, right, 0.05 / len(changes)))
        rows = np.repeat(contexts[[0, 1, 0]], _TRANSPORTED, axis=0)
        first, *others = np.split(run_cursor(open_cursor(process, rows), later, rng), 3)
        estimates.append([transport_cost(first, equal, other, equal) for other in others])
    transport, bias = max(estimates)
    return SampledCost(
        max(each.low for each in ranges),
        max(each.high for each in ranges),
        transport,
        bias,
        prefixes=len(changes),
        completions=_TRANSPORTED,
        length=length,
    )


def _changes(process: Process, length: int, rng: np.random.Generator) -> list[Ints]:
    """Pairs of possible contexts that differ in their last token, which is an early one."""
    start, changes = process.prompt_length, []
    sequences = sample_sequences(process, _PREFIXES, length, rng)
    for index, laws in enumerate(laws_along(process, sequences, start)):
        rivals = laws * (np.arange(process.vocabulary) != sequences[index, start:, None])
        if len(open_positions := np.flatnonzero(rivals[:-1].any(axis=1))):
            rank = min(_POSITIONS[index % len(_POSITIONS)], len(open_positions) - 1)
            position = open_positions[rank]
            contexts = np.tile(sequences[index, : start + position + 1], (2, 1))
            contexts[1, -1] = draw_tokens(rivals[position, None], rng)[0]
            changes.append(contexts)
    return changes
