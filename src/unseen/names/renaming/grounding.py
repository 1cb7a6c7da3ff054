"""Does an English row hold its own answer, or may it need what is known of its people?

A made-up person is told about, and the answer follows from what is told. A real one is taken as
known, and stands among other real things.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from unseen.names import gazetteer
from unseen.names.lexicon import grammar, prose
from unseen.names.mentions import CAPITALISED, Context, Evidence, evidence
from unseen.names.renaming.holds import Hold, Reason
from unseen.names.renaming.real_people import HISTORY, SENTENCE_END
from unseen.names.renaming.usage import Mention, is_everyday_name

_YEAR = re.compile(r"(?<![\w$.,])(?:1\d{3}|20[0-3]\d)\b(?!-[a-z])")
_QUANTITY = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty"
    r"|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|dozen|half|twice|double|triple)\b",
    re.IGNORECASE,
)
_ASKS_A_NUMBER = re.compile(
    r"\b(?:how \w+|when|year|age|number|called|title|name[ds]?)\b[^.?!]*[?:]", re.IGNORECASE
)
_WORD = re.compile(r"[^\W_]+")
# As in "U.S.", but not a time of day.
_INITIALS = re.compile(r"\b(?![AP]\.M\.)(?:[A-Z]\.){2,}")
_BLANK = re.compile(r"__|\.\.\.|…")
_SUPPOSES = re.compile(r"\s*(?:if|suppose|assum\w+)\b", re.IGNORECASE)
_EVERYDAY = prose("words.weekdays", "words.months", "words.short_months", "words.not_names")
_TITLES = prose("titles.male", "titles.female", "titles.any", "titles.additions")
_SHORT_ANSWER, _STEM = 6, 4


@dataclass(frozen=True)
class Question:
    """A row, as the tests of grounding read it.

    Attributes:
        text: Its text, without the options.
        whole: Its text with the options.
        answer: Its label, or the text of its right option. It is empty if there is none.
        is_chosen: Whether the answer is an option or a class, as opposed to free text.
        people: The mentions of each of its people.
    """

    text: str
    whole: str
    answer: str
    is_chosen: bool
    people: Mapping[str, Sequence[Mention]]

    @cached_property
    def is_a_sum(self) -> bool:
        """Whether it gives quantities, and its answer is a number. Then no name can matter."""
        quantities = len(_QUANTITY.findall(_YEAR.sub("", self.text)))
        if not self.answer:
            return quantities > 1 and "how m" in self.text.lower()
        is_numeric = len(self.answer.split()) <= _SHORT_ANSWER and any(
            map(str.isdigit, self.answer)
        )
        return is_numeric and quantities >= (2 if _YEAR.search(self.answer) else 1)

    @cached_property
    def is_grounded(self) -> bool:
        """Whether the words of the answer, or of a question of yes or no, are in the story."""
        if self.answer.lower().rstrip(".") not in ("yes", "no", "true", "false"):
            return bool(self.answer) and _stems(self.answer) <= _stems(self.text)
        *told, asked = SENTENCE_END.split(self.text.strip())
        words = _stems(asked) - _stems(" ".join(self.people))
        return 2 * len(words & _stems(" ".join(told))) >= len(words)


def _stems(text: str) -> set[str]:
    """The starts of the words that carry meaning."""
    words = set(_WORD.findall(text.lower())) - grammar("function", "pronouns", "determiners")
    return {word[:_STEM].removesuffix("s") for word in words}


def ungrounded(row: Question, stock_words: Collection[str], cast: Collection[str]) -> Hold | None:
    """The hold, if any, of a row that may be about the world, and not about made-up people.

    `stock_words` are the capitalised words that many rows of the data set have, and `cast` the
    first names among them.
    """
    if row.is_a_sum:
        return None
    first = next(iter(row.people))
    is_short = 0 < len(row.answer.split()) <= _SHORT_ANSWER
    # A number where none is asked for stands for a class.
    is_coded = row.answer.isdigit() and not _ASKS_A_NUMBER.search(row.text)
    if is_short and not (row.is_chosen or is_coded or row.is_grounded):
        return Hold(Reason.KNOWLEDGE, first)
    history = _YEAR if all(name in cast for name in row.people) else HISTORY
    if found := history.search(row.text.lower()):
        return Hold(Reason.REAL_WORLD, found[0])
    if sign := _other_proper_noun(row, stock_words):
        return Hold(Reason.REAL_WORLD, sign)
    if row.is_grounded:
        return None
    for name, mentions in row.people.items():
        is_titled = any(evidence(name, each.context) == Evidence.TITLED for each in mentions)
        is_made_up = is_titled or name in cast or is_everyday_name(name.split()[0])
        if not is_made_up or any(map(_is_cited, mentions)):
            return Hold(Reason.KNOWLEDGE, name)
    if row.answer and not _tells_of_someone(row):
        return Hold(Reason.KNOWLEDGE, first)
    return None


def _other_proper_noun(row: Question, stock_words: Collection[str]) -> str | None:
    """A proper noun that is none of the row's people, if it has one."""
    if initials := _INITIALS.search(row.whole):
        return initials[0]
    own = {word.lower() for name in row.people for word in _WORD.findall(name)}
    for match in CAPITALISED.finditer(row.whole):
        word, lower = match[0], match[0].lower()
        is_ours = not own.isdisjoint([lower.removesuffix("s"), *_WORD.findall(lower)])
        if len(word) < 3 or is_ours or word in stock_words or word in _EVERYDAY or lower in _TITLES:
            continue
        if word.isupper():
            is_proper = not (gazetteer.is_common_word(word) or gazetteer.is_proper_noun(word))
        elif Context.of(row.whole, *match.span()).opens:
            is_proper = gazetteer.is_proper_noun(word)
        else:
            is_proper = lower not in grammar("function", "pronouns", "determiners")
        if is_proper:
            return word
    return None


def _is_cited(mention: Mention) -> bool:
    """As in "according to Ross", "Ross argues" and "Ross's theory"."""
    (previous, earlier, _), (following, then, _) = mention.context
    said = then if following in ("'s", "'") else following
    return (earlier.lower(), previous) == ("according", "to") or said in prose("cues.citing")


def _tells_of_someone(row: Question) -> bool:
    """Whether a finished statement, or a supposition, has one of the row's people in it."""
    words = {word for name in row.people for word in name.split()}
    start, ends = 0, [match.end() for match in SENTENCE_END.finditer(f"{row.text}\n")]
    for end in ends:
        sentence, start = row.text[start:end].strip(), end
        is_told = not (sentence.endswith(("?", ":", ",")) or _BLANK.search(sentence))
        is_told &= end != ends[-1] or sentence.rstrip("\"')").endswith((".", "!"))
        if (is_told or _SUPPOSES.match(sentence)) and any(word in sentence for word in words):
            return True
    return False
