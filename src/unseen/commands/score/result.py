"""What `score` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unseen.commands.score.units import Basis
from unseen.data.documents import Documents, Part
from unseen.models.scoring import ChatLayout, ScoringSetup
from unseen.results import Result
from unseen.stats.intervals import Estimate


@dataclass(frozen=True)
class Scored:
    """Which tokens were scored: those of `part`, in `fields`, after those of the fields `given`.

    `layouts` has, for each model, how a chat was written out: by its `template`, by that but with
    only the words scored (`template_words`), or as `plain` lines. Score files keep no field names.
    """

    part: Part
    fields: tuple[str, ...]
    given: tuple[str, ...]
    layouts: tuple[ChatLayout, ...]

    @classmethod
    def of(cls, setups: Sequence[ScoringSetup], documents: Documents | None = None) -> "Scored":
        """Describe what was scored, from each model's setup and from the documents, if any."""
        fields, given = (documents.scored, documents.given) if documents else ((), ())
        return cls(setups[0].part, fields, given, tuple(s.layout for s in setups if s.layout))


@dataclass(frozen=True)
class ScoreResult(Result):
    """The result of `unseen.score`. Each interval is a 95% one.

    Attributes:
        model: The name of the model.
        documents: The number of documents that were scored, repeats included.
        tokens: The number of tokens that were scored.
        words: The number of words in the scored text, as lm-evaluation-harness counts them.
        bytes: The size of that text in UTF-8.
        loss: The mean negative log-probability of a token, in nats.
        perplexity: The exponential of the loss.
        word_perplexity: The exponential of the loss per word.
        bits_per_byte: The loss per byte, in bits, by which models with different tokenizers can be
            compared.
        design_effect: How many times `token_by_token` understates the variance of the loss.
        token_by_token: The loss with an interval that takes the tokens as independent. It is for
            comparison only.
        basis: What the other intervals take as independent: documents, clusters or batches of text.
        window: The number of tokens that the model read at a time. None for a function.
        stride: The number of new tokens that each later window scored. None for a function.
        resumed: The number of documents whose scores were taken from the saved file.
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks by field or topic, such as why a field is None or needs care.
        scored: Which tokens were scored, and after which fields.
    """

    model: str
    documents: int
    tokens: int
    words: int
    bytes: int
    loss: Estimate
    perplexity: Estimate
    word_perplexity: Estimate
    bits_per_byte: Estimate
    design_effect: float | None
    token_by_token: Estimate
    basis: Basis
    window: int | None
    stride: int | None
    resumed: int
    notes: Mapping[str, str]
    scored: Scored
