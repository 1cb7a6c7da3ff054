"""Which texts have nearly the same runs of words, however many copies each has?"""

import numpy as np
from scipy import sparse

from unseen.arrays import Ints, Sparse, pieces, runs
from unseen.names.word_runs import SHARED, repeated_share

# Two texts are near if they have this share of their runs of three words in common (Jaccard).
LEAST_SIMILARITY = 0.6
# A run in more families of texts than this is boilerplate.
_MOST_TEXTS = 12
_FEWEST_RUNS = 6
# Two changed words put this many runs in one text of a pair and not in the other.
_FEW_CHANGES = 12
_MOST_REPEATED, _FEWEST_OWN = 0.4, 2
_LARGE_FAMILY, _MOST_IN_FAMILIES, _LOOSELY_ALIKE = 6, 0.6, 0.3


def families(matrix: Sparse, least: float = LEAST_SIMILARITY) -> Ints:
    """For each text, the first of its family: those that differ from that one in a word or two.

    Only texts that are mostly made of common runs are put into families. Their likeness would
    otherwise be set aside as boilerplate. Each has the `least` similarity to the first.
    """
    texts = matrix.sum(axis=0)
    sizes, rare = np.diff(matrix.indptr), matrix @ (texts <= _MOST_TEXTS)
    is_crowded = (rare <= _FEW_CHANGES) & (sizes - rare >= _FEWEST_RUNS)
    heads, crowded = np.arange(len(sizes)), np.flatnonzero(is_crowded)
    own = matrix[crowded]
    holders, is_free = own.T.tocsr(), np.ones(len(crowded), bool)
    uses, has_run = np.diff(holders.indptr), np.zeros(matrix.shape[1])
    for head in range(len(crowded)):
        if not is_free[head]:
            continue
        its_runs = own.indices[own.indptr[head] : own.indptr[head + 1]]
        # A text that lacks few of these runs has at least one of the rarest.
        rarest = its_runs[np.argsort(uses[its_runs])[: _FEW_CHANGES + 1]]
        others = holders.indices[runs(holders.indptr[rarest], uses[rarest])]
        others = np.unique(others[is_free[others]])
        has_run[its_runs] = 1
        common = own[others] @ has_run if len(others) > 1 else sizes[crowded[others]]
        has_run[its_runs] = 0
        either = sizes[crowded[others]] + len(its_runs) - common
        members = others[(either - common <= _FEW_CHANGES) & (common >= least * either)]
        heads[crowded[members]], is_free[members] = crowded[head], False
    return heads


def near_pairs(matrix: Sparse) -> tuple[Ints, Ints]:
    """Every pair of near texts, the earlier first. Leaving out common runs keeps it linear."""
    texts = matrix.sum(axis=0)
    sizes = matrix @ (texts <= _MOST_TEXTS)
    shared = matrix[:, np.flatnonzero((texts > 1) & (texts <= _MOST_TEXTS))]
    holders, found = shared.T.tocsr(), []
    for piece in pieces(len(sizes), _MOST_TEXTS * (shared.nnz // len(sizes) + 1)):
        common = sparse.coo_array(shared[piece] @ holders)
        first, second = common.row + piece.start, common.col
        similar = common.data >= LEAST_SIMILARITY * (sizes[first] + sizes[second] - common.data)
        near = similar & (first < second) & (common.data >= _FEWEST_RUNS)
        found.append(np.array([first[near], second[near]], np.int64))
    first, second = np.hstack(found)
    return first, second


def come_from_templates(matrix: Sparse) -> bool:
    """Whether a sample of texts is meant to be alike.

    That is so if most are in large families, if many of their runs repeat, or if most have next to
    no other runs. A family counts for a few texts at most, so copies of one cannot decide it.
    """
    heads, sizes = np.unique(families(matrix, _LOOSELY_ALIKE), return_counts=True)
    weights = np.minimum(sizes, _MOST_TEXTS)
    if weights[sizes >= _LARGE_FAMILY].sum() >= _MOST_IN_FAMILIES * weights.sum():
        return True
    matrix = matrix[heads]
    texts = matrix.sum(axis=0)
    shared, own = matrix @ (texts >= SHARED), matrix @ (texts < SHARED)
    is_stock = (shared > 0) & (own < _FEWEST_OWN)
    return len(heads) > _MOST_TEXTS and (
        repeated_share(matrix) > _MOST_REPEATED or bool(is_stock.mean() > 0.5)
    )
