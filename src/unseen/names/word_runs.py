"""Texts as the runs of three words that they have, and how much of that wording they share."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from unseen.arrays import Sparse, offsets, rank, runs, tally
from unseen.names.templates import Template

# A run is shared wording if it is in at least this many texts.
SHARED = 3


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
    varying = texts[(texts <= matrix.shape[0] / 2) | (texts < SHARED)]
    return float(varying[varying >= SHARED].sum() / max(varying.sum(), 1))
