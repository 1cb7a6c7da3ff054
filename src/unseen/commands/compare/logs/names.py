"""What the name of a column or a metric says about it."""

import re

from unseen.data.field_names import fold

# Lower is better on both of these. Rates run from 0 to 1 or to 100, and amounts have no limit.
_RATES = (
    r"[wct]er|errors?|err|fail(?:ed|ures?)?|incorrect|wrong|hallucinat\w+|toxic(?:ity)?|unsafe|"
    r"harm(?:ful)?|violations?|attack success|fpr|fnr|brier|ece|s?mape"
)
_AMOUNTS = (
    r"loss|nll|perplexity|ppl|bpb|bits|cross entropy|r?mse|mae|kld?|divergence|distance|regret|"
    r"rank|latency|time|seconds|ms|duration|elapsed|runtime|ttft|cost"
)
_RIGHT_OR_WRONG = r"correct|acc|accuracy|match|em|pass(?:ed)?|success|resolved"
_GAINS = (
    rf"{_RIGHT_OR_WRONG}|f1|reward|grade|rating|bleu|rouge\w*|chrf|precision|recall|free|"
    r"reciprocal rank|correlation|similarity|likelihood|log ?probs?"
)
_DIRECTION = re.compile(rf"\b(?:(?P<rate>{_RATES})|(?P<amount>{_AMOUNTS})|{_GAINS})\b")
_SCORE = re.compile(
    rf"\b(?:\w*scores?|value|{_RIGHT_OR_WRONG}|f1|reward|grade|rating|loss|nll|perplexity|ppl|"
    r"wer|cer|bleu|rouge\w*|chrf|precision|recall)\b"
)
_NO_RESULT = re.compile(
    r"^gold |^correct (?:option|choice|index|letter)|^max (?:score|points)$|^unnamed\b|"
    r"\b(?:confidence|threshold|weight)(?: score)?$|"
    r"\b(?:label|target|answer|class|gold|pred|prediction|predicted)$"
)
_NEGATION = re.compile(r"\b(?:not?|non|never|without|neg(?:ative)?|minus|inverse)\b")
_PLAIN = re.compile(r"score|value|result")
_ACCURACY = re.compile(r"acc|accuracy|(?:is )?correct")


def words(name: str) -> str:
    """A name in lower case with spaces between its words, also if it was in camel case."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name))


def is_score(column: str) -> bool:
    """Whether the column is named as a score."""
    return bool(_SCORE.search(words(column))) and can_be_a_result(column)


def can_be_a_result(column: str) -> bool:
    """Whether a column may say how well a model did. A label or a prediction does not."""
    return not _NO_RESULT.search(words(column))


def is_higher_better(metric: str) -> bool | None:
    """Whether the name implies that higher is better, or None if none of its words tells.

    The last word that tells decides, as in `error_free` and `match_time`. After a negation, as in
    `not_correct`, none does.
    """
    found = list(_DIRECTION.finditer(words(metric)))
    return found[-1].lastgroup is None if found and not _NEGATION.search(words(metric)) else None


def is_an_amount(metric: str) -> bool:
    """Whether it is a loss, a time, a cost or the like, which is never a percentage."""
    found = list(_DIRECTION.finditer(words(metric)))
    return bool(found) and found[-1].lastgroup == "amount"


def is_plain(metric: str) -> bool:
    """Whether the name says nothing of what was measured."""
    return bool(_PLAIN.fullmatch(words(metric)))


def can_be_one_metric(one: str, other: str) -> bool:
    """Whether two tools may have given these two names to the same score."""
    if False in (is_higher_better(one), is_higher_better(other)):
        return False
    accuracies = all(_ACCURACY.fullmatch(words(name)) for name in (one, other))
    return accuracies or is_plain(one) or is_plain(other)
