"""Choose the rows of each side of a split whose test side is then renamed."""

from collections import Counter

import numpy as np

from unseen.arrays import Bools, Ints, first_places, offsets, rank, tally
from unseen.commands.split.partition import TEST, TRAIN, strata_of
from unseen.names.templates import TemplatedRows

# How far the share of the test side may be from what was asked for.
SHARE_TOLERANCE = 0.02
_MOST_CLASSES = 200
_MOST_TRIES, _TRIES_A_GROUP = 20_000, 20
# How much an uneven total counts, and then an uneven class, share of rows apart, and template.
_WEIGHTS = (4.0, 2.0, 2.0, 1.0)


def are_classes(labels: Ints) -> bool:
    """Whether these labels recur as classes do, and are not free text."""
    counts = np.bincount(labels)
    return len(counts) <= _MOST_CLASSES and 4 * int((counts == 1).sum()) <= len(labels)


def stratified_sides(
    rows: TemplatedRows,
    classes: Ints,
    test_share: float,
    random: np.random.Generator,
    groups: Ints | None,
    fixed: Bools,
    apart: Bools | None = None,
) -> Ints:
    """Assign each row to `TRAIN` or `TEST`, stratified by class and then by template.

    The rows of a group stay together. The `fixed` rows stay in training, with their groups. The
    rows that are `apart`, such as those that keep their names, are shared out as a class is. Each
    class is put on both sides, where some move allows that.
    """
    groups = np.arange(len(rows)) if groups is None else rank(groups)[0]
    apart = np.zeros(len(rows), bool) if apart is None else apart
    movable, sizes = np.bincount(groups, fixed) == 0, np.bincount(groups)
    wanted = min(max(1, round(test_share * len(rows))), int(sizes[movable].sum()), len(rows) - 1)
    balanced = classes if are_classes(classes) else np.zeros_like(classes)
    strata = strata_of(rows, balanced + apart * (balanced.max() + 1))
    in_test = _sampled(groups, strata, movable, wanted, random)
    if len(sizes) < len(rows) or apart.any():
        templates = rows.template_ids if are_classes(rows.template_ids) else balanced
        features = [np.zeros_like(balanced), balanced, apart.astype(np.int64), templates]
        _even_out(in_test, groups, features, movable, wanted, random)
    if are_classes(classes):
        _cover_classes(in_test, groups, classes, movable, random)
    return np.where(in_test[groups], TEST, TRAIN)


def _sampled(
    groups: Ints, strata: Ints, movable: Bools, wanted: int, random: np.random.Generator
) -> Bools:
    """Choose groups with about `wanted` rows by systematic sampling, by size and then stratum."""
    sizes = np.bincount(groups)
    shuffled = random.permutation(np.flatnonzero(movable))
    own = strata[first_places(groups, len(sizes))][shuffled]
    ordered = shuffled[np.lexsort((own, sizes[shuffled]))]
    count = round(wanted * len(ordered) / max(int(sizes[ordered].sum()), 1))
    steps = (np.arange(count) + random.random()) * len(ordered) / max(count, 1)
    in_test = np.zeros(len(sizes), bool)
    in_test[ordered[steps.astype(np.int64)]] = True
    return in_test


def _even_out(
    in_test: Bools,
    groups: Ints,
    features: list[Ints],
    movable: Bools,
    wanted: int,
    random: np.random.Generator,
) -> None:
    """Move one or two groups at a time, wherever that brings the test side nearer its shares.

    Each of the `features` gives each row a value, of which the test side should have its share.
    """
    candidates, sizes = np.flatnonzero(movable), np.bincount(groups)
    if not len(candidates):
        return
    widths = np.array([int(each.max()) + 1 for each in features])
    values = np.concatenate(
        [each + at for each, at in zip(features, offsets(widths), strict=False)]
    )
    contents = tally(np.tile(groups, len(features)), values, (len(sizes), int(widths.sum())))
    weights = np.repeat(_WEIGHTS, widths).tolist()
    excess = ((in_test - wanted / len(groups)) @ contents).tolist()
    tries = min(_MOST_TRIES, _TRIES_A_GROUP * len(candidates) + 200)
    for pair in random.choice(candidates, (tries, 2)).tolist():
        moved = pair if in_test[pair[0]] != in_test[pair[1]] else pair[:1]
        shifts = Counter[int]()
        for group in moved:
            entries = slice(*contents.indptr[group : group + 2])
            sign = -1 if in_test[group] else 1
            for value, count in zip(contents.indices[entries], contents.data[entries], strict=True):
                shifts[value] += sign * count
        if sum(weights[v] * shift * (2 * excess[v] + shift) for v, shift in shifts.items()) < -1e-9:
            in_test[moved] = ~in_test[moved]
            for value, shift in shifts.items():
                excess[value] += shift
    if not in_test.any():
        in_test[candidates[sizes[candidates].argmin()]] = True


def _cover_classes(
    in_test: Bools, groups: Ints, classes: Ints, movable: Bools, random: np.random.Generator
) -> None:
    """Put each class on both sides where possible, by changing `in_test` in place.

    It moves the smallest group that has the class, and one of that size the other way, provided
    that no side loses a class. A group moves alone only while that hardly changes the share.
    """
    holds = tally(groups, classes, (len(in_test), int(classes.max()) + 1)) > 0
    holders, sizes = holds.T.tocsr(), np.bincount(groups)
    slack = max(1, SHARE_TOLERANCE * len(groups) / 2)

    def can_leave(side: bool) -> Bools:
        is_last = holders @ (in_test == side).astype(np.int64) == 1
        return movable & (in_test == side) & (holds @ is_last.astype(np.int64) == 0)

    for wanted in range(holds.shape[1]):
        own = holders.indices[slice(*holders.indptr[wanted : wanted + 2])]
        if len(own) < 2 or 0 < in_test[own].sum() < len(own):
            continue
        side = bool(in_test[own[0]])
        if not len(options := random.permutation(own[can_leave(side)[own]])):
            continue
        group = options[sizes[options].argmin()]
        if len(partners := np.flatnonzero(can_leave(not side) & (sizes == sizes[group]))):
            in_test[group], in_test[random.choice(partners)] = not side, side
        elif sizes[group] <= slack:
            in_test[group], slack = not side, slack - sizes[group]
