"""What `dependence` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from unseen.commands.dependence.influence import LogitRange, Stability
from unseen.commands.dependence.rephrasing import Rephrasability
from unseen.results import PYTHON_ONLY, Result


@dataclass(frozen=True)
class DependenceResult(Result):
    """The result of `unseen.dependence`.

    Each of the three measurements has a `low`, which is a lower bound on a constant that Yüksel and
    Flammarion assume. The rest are estimates, whose 95% intervals take the passages as independent.

    Attributes:
        model: The name of the model.
        documents: The number of documents that the passages came from.
        passages: The number of passages that were measured.
        vocabulary: The number of tokens that the model has.
        seed: The seed of the random draws.
        logit_bound: How large the model's centred logits are (the constant B).
        stability: How far one changed token moves the later logits (the constant K).
        rephrasability: How many tokens of a continuation must change after one token of the prompt
            does (the constant r).
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks by field or topic, such as why a field is None or needs care.
        inputs: The files that were read, which a report may not overwrite.
    """

    model: str
    documents: int
    passages: int
    vocabulary: int
    seed: int
    logit_bound: LogitRange
    stability: Stability
    rephrasability: Rephrasability
    notes: Mapping[str, str]
    inputs: tuple[Path, ...] = field(default=(), metadata=PYTHON_ONLY)
