"""The diversity ρ of section 3 of Guan and Bradic, with shares of rows for probabilities."""

from dataclasses import dataclass

import numpy as np

from unseen.arrays import Floats, Ints, tally
from unseen.symbols.templates import TemplatedRows


@dataclass(frozen=True)
class Diversity:
    """Each template's commonest symbol (-1 if it has no slot), and the share of its rows with it.

    `pooled_share` is the largest share of all rows that one symbol occupies.
    """

    top_symbols: Ints
    top_shares: Floats
    pooled_share: float

    @property
    def rho(self) -> float:
        """One over the largest share. A template with a single row makes it 1."""
        return 1 / float(self.top_shares.max()) if self.pooled_share else np.inf

    @property
    def pooled_rho(self) -> float:
        """ρ with all rows taken as one template."""
        return 1 / self.pooled_share if self.pooled_share else np.inf


def measure_diversity(rows: TemplatedRows) -> Diversity:
    """Find the commonest symbols."""
    shape = (len(rows.templates), max(1, len(rows.symbols)))
    uses = tally(rows.template_ids[rows.filler_rows], rows.fillers, shape)
    top_symbols = np.where(rows.template_widths > 0, uses.argmax(axis=1), -1)
    top_shares = uses.max(axis=1).toarray().ravel() / rows.counts
    return Diversity(top_symbols, top_shares, float(uses.sum(axis=0).max()) / len(rows))
