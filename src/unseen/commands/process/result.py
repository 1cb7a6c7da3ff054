"""What `process` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from unseen.results import Result
from unseen.sequences.regularity.limits import Limits
from unseen.sequences.regularity.sampled import SampledCost


@dataclass(frozen=True)
class LowerBounds:
    """Proved lower bounds on the logit bound B, the stability K and the first few φ(s)."""

    logit_bound: float
    stability: float
    mixing: tuple[float, ...]


@dataclass(frozen=True)
class Scope:
    """Whether a theorem, named by its number, applies to this process, and the reason."""

    theorem: str
    applies: bool
    reason: str


@dataclass(frozen=True)
class ProcessResult(Result):
    """The result of `unseen.process`.

    `logit_bound`, `stability` and `mixing` are proved upper bounds.

    Attributes:
        process: The name of the process.
        vocabulary: The number of possible tokens.
        prompt_length: The number of tokens in a prompt.
        length: The number of tokens in a sequence, after its prompt.
        logit_bound: B, the largest absolute value of a centred next-token logit.
        stability: K, the most that one changed token moves the later logits, summed over positions.
        mixing: φ(1), φ(2) and so on: how far the past can move the distribution of everything from
            s tokens ahead. None if no upper bound is known.
        rephrasability: Lower and upper bounds on r: how many later tokens must change, on average,
            to turn the continuations of a prefix into those of a prefix with another last token.
        exact: For each of those four fields, whether its value is exact.
        at_least: Lower bounds on B, K and φ.
        sampled: Estimates of r at sampled prefixes, or None if no token could be changed.
        theorems: Which generalization theorems apply to the process, and why.
        seed: The seed of the random draws.
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: For a field that is None or needs care, the reason.
    """

    process: str
    vocabulary: int
    prompt_length: int
    length: int
    logit_bound: float
    stability: float
    mixing: tuple[float, ...] | None
    rephrasability: Limits
    exact: Mapping[str, bool]
    at_least: LowerBounds
    sampled: SampledCost | None
    theorems: tuple[Scope, ...]
    seed: int
    notes: Mapping[str, str]
