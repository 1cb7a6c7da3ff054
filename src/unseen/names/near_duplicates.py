"""Rows that are nearly the same once their names are masked, in data that is not templated."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, count, filterfalse

import numpy as np
from scipy import sparse

from unseen.arrays import Ints, Sparse, offsets, pieces, rank, runs, tally
from unseen.names.stories import fields_of
from unseen.names.templates import Template

# Two texts are near if they have this share of their runs of three words in common (Jaccard).
LEAST_SIMILARITY = 0.6
# A run in more texts than this is boilerplate, and a text with fewer others is too short to judge.
_MOST_TEXTS, _FEWEST_RUNS = 12, 6
_SHARED, _MOST_SHARED, _FEWEST_OWN = 3, 0.4, 2
_MARKS = frozenset(".,;:!?\"'")


def plain_forms(templates: Iterable[Template], fields: int) -> list[Template]:
    """The templates without case and punctuation, and with any options in a fixed order."""
    folded, forms = cache(_folded), []
    for template in templates:
        words = tuple(map(folded, filterfalse(_MARKS.__contains__, template)))
        parts = fields_of(words)
        forms.append(sum((*parts[:fields], *sorted(parts[fields:], key=str)), ()))
    return forms


def _folded(token: str | int) -> str | int:
    return token.casefold() if isinstance(token, str) else token


def word_runs(forms: Sequence[Template]) -> Sparse:
    """A matrix with 1 where a form has a run of three words. All slots are the same word."""
    numbers: dict[str | int, int] = defaultdict(count(1).__next__)
    words = np.fromiter(map(numbers.__getitem__, chain.from_iterable(forms)), np.int64)
    words *= np.array([False, *(isinstance(token, str) for token in numbers)])[words]
    lengths = np.array(list(map(len, forms)), np.int64)
    counts, base = np.maximum(lengths - 2, 0), len(numbers) + 1
    starts = runs(offsets(lengths)[:-1], counts)
    pairs = rank(words[starts] * base + words[starts + 1])[0]
    columns, size = rank(pairs * base + words[starts + 2])
    return tally(np.repeat(np.arange(len(forms)), counts), columns, (len(forms), size)).sign()


def repeated_share(matrix: Sparse) -> float:
    """The share of the texts' three-word runs that occur in three or more texts.

    Runs that occur in most of the texts are left out, as boilerplate.
    """
    texts = matrix.sum(axis=0)
    varying = texts[(texts <= matrix.shape[0] / 2) | (texts < _SHARED)]
    return float(varying[varying >= _SHARED].sum() / max(varying.sum(), 1))


def shares_wording(matrix: Sparse) -> bool:
    """Whether a sample of texts seems to come from templates.

    That is so if many of their runs repeat, or if most of the texts have next to no other runs.
    """
    texts = matrix.sum(axis=0)
    shared, own = matrix @ (texts >= _SHARED), matrix @ (texts < _SHARED)
    is_stock = (shared > 0) & (own < _FEWEST_OWN)
    return repeated_share(matrix) > _MOST_SHARED or bool(
        matrix.shape[0] > _MOST_TEXTS and is_stock.mean() > 0.5
    )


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
