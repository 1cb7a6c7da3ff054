"""Cross-validated guesses from sets of words, quick enough to repeat for every permutation."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.special import ndtri

from unseen.arrays import Bools, Floats, Ints, Sparse, dense_tally, rank, sorted_tally
from unseen.stats.intervals import Estimate, proportion

FOLDS = 5
# A word's rate in a class is shrunk towards its overall rate, as by this many items.
PRIOR_ITEMS = 10.0
_FEWEST_ITEMS, _FEWEST_WORDS, _TABLE_CELLS = 3, 1000, 12_000
_SHOWN_CUES = 5


@dataclass(frozen=True)
class Cue:
    """A word or name that points to a label: of the `rows` with `text`, `rows_with_label` have it.

    `z` is that count's excess over the label's overall share, in standard deviations.
    """

    text: str
    label: str
    rows: int
    rows_with_label: int
    z: float


@dataclass(frozen=True)
class Guesses:
    """A baseline's results on a sample of the rows.

    Attributes:
        rows: The indices of the rows that it was tried on.
        credit: Its score on each: 1 if right, 0 if wrong, and a fraction for a tie.
        chance: The accuracy of guessing without the input.
        p_value: The p-value of a permutation test, not corrected for other tests.
        cues: The words or names that it relies on most.
    """

    rows: Ints
    credit: Floats
    chance: float
    p_value: float
    cues: tuple[Cue, ...] = ()

    def accuracy(self, groups: Ints) -> Estimate:
        """The mean credit, with a Clopper–Pearson interval on Kish's effective number of groups."""
        mean, sizes = float(self.credit.mean()), np.bincount(groups[self.rows])
        count = round(sizes.sum() ** 2 / (sizes @ sizes))
        found = proportion(round(mean * count), count)
        assert found is not None
        return Estimate(mean, min(found.low, mean), max(found.high, mean))


def folds_by_group(groups: Ints, random: np.random.Generator) -> Ints:
    """Assign each item to a random fold, keeping the items of one group together."""
    numbers, count = rank(groups)
    return random.permutation(count)[numbers] % FOLDS


class WordBayes:
    """Bernoulli naive Bayes on the commonest words. Each fold is scored by a fit to the others."""

    def __init__(self, items: Sequence[Collection[str]], folds: Ints, class_count: int) -> None:
        counts = Counter(chain.from_iterable(items))
        common = sorted(
            (w for w in counts if counts[w] >= _FEWEST_ITEMS), key=lambda w: (-counts[w], w)
        )
        self.words = common[: max(_FEWEST_WORDS, _TABLE_CELLS // class_count)]
        numbers = {word: number for number, word in enumerate(self.words)}
        held = [sorted([numbers[word] for word in item if word in numbers]) for item in items]
        self._items = np.repeat(np.arange(len(held)), list(map(len, held)))
        self._words = np.fromiter(chain.from_iterable(held), np.int64)
        self._folds, self._class_count = folds, class_count
        # Each fold has its own copy of the columns, so one product scores all folds.
        self._columns = folds[self._items] * len(self.words) + self._words
        self._matrix: Sparse = sorted_tally(
            self._items, self._columns, (len(items), FOLDS * len(self.words))
        )

    def scores(self, classes: Ints) -> Floats:
        """The held-out log joint probability of each item and class, given the true `classes`."""
        shape = (FOLDS, len(self.words), self._class_count)
        own = dense_tally(self._columns, classes[self._items], (shape[0] * shape[1], shape[2]))
        counts = own.reshape(shape).sum(axis=0) - own.reshape(shape)
        sizes = dense_tally(self._folds, classes, (FOLDS, self._class_count))
        sizes = sizes.sum(axis=0) - sizes
        overall = (counts.sum(axis=2) + 0.5) / (sizes.sum(axis=1, keepdims=True) + 1)
        rates = (counts + PRIOR_ITEMS * overall[:, :, None]) / (sizes[:, None] + PRIOR_ITEMS)
        absent = np.log1p(-rates)
        weights = (np.log(rates) - absent).reshape(-1, self._class_count)
        return self._matrix @ weights + (np.log(sizes + 0.5) + absent.sum(axis=1))[self._folds]

    def cues(self, classes: Ints, names: Sequence[str], level: float) -> tuple[Cue, ...]:
        """The words that pass the test of Gardner et al. (Competency Problems), strongest first.

        That is a z-test of each word's count with each class, with Bonferroni's correction. We take
        the class's own share as the null, where they take equal shares. Only `names` are tested.
        """
        hits = dense_tally(self._words, classes[self._items], (len(self.words), self._class_count))
        shares = np.bincount(classes, minlength=self._class_count) / len(classes)
        totals = hits.sum(axis=1)
        z = z_scores(hits, totals[:, None], shares)[:, : len(names)]
        best, top = z.argmax(axis=1), z.max(axis=1)
        passing: Bools = top >= -ndtri(level / max(z.size, 1))
        return tuple(
            Cue(self.words[w], names[best[w]], int(totals[w]), int(hits[w, best[w]]), float(top[w]))
            for w in np.argsort(-top, kind="stable")[:_SHOWN_CUES].tolist()
            if passing[w]
        )


def z_scores(hits: Floats, draws: Floats, shares: Floats) -> Floats:
    """How many standard deviations each count lies above a binomial's mean.

    It is 0 for a count too small for the normal approximation, which a rare class would inflate.
    """
    spread = np.sqrt(np.maximum(draws * shares * (1 - shares), 1e-12))
    return np.where(hits >= _FEWEST_ITEMS, (hits - draws * shares) / spread, 0.0)
