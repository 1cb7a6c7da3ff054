"""Autoregressive processes, after Yüksel and Flammarion, and the statistics of scored text.

The names below are imported on first use. docs/processes.md shows how they fit together.
"""

from typing import TYPE_CHECKING

from unseen.lazy import exports

if TYPE_CHECKING:
    from unseen.sequences.incontext import compare_predictors, finite_predictor, place
    from unseen.sequences.learners import Learner, TableLearner
    from unseen.sequences.losses import Losses, four_losses
    from unseen.sequences.processes import (
        Addition,
        CountingEstimator,
        DirichletChains,
        HiddenMarkov,
        Independent,
        MarkovChain,
        Mixture,
        Parity,
        RunningParity,
    )
    from unseen.sequences.protocols import Predictor, Process
    from unseen.sequences.sampling import sample_sequences

__all__ = [
    "Addition",
    "CountingEstimator",
    "DirichletChains",
    "HiddenMarkov",
    "Independent",
    "Learner",
    "Losses",
    "MarkovChain",
    "Mixture",
    "Parity",
    "Predictor",
    "Process",
    "RunningParity",
    "TableLearner",
    "compare_predictors",
    "finite_predictor",
    "four_losses",
    "place",
    "sample_sequences",
]

__getattr__, __dir__ = exports(
    __name__,
    {
        "incontext": ["compare_predictors", "finite_predictor", "place"],
        "learners": ["Learner", "TableLearner"],
        "losses": ["Losses", "four_losses"],
        "processes": [
            "Addition",
            "CountingEstimator",
            "DirichletChains",
            "HiddenMarkov",
            "Independent",
            "MarkovChain",
            "Mixture",
            "Parity",
            "RunningParity",
        ],
        "protocols": ["Predictor", "Process"],
        "sampling": ["sample_sequences"],
    },
)
