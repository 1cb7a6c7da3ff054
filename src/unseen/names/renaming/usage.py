"""Does an English row use a word as it would use a person's name?"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, filterfalse
from typing import NamedTuple
from unicodedata import combining, normalize

from unseen.names import gazetteer
from unseen.names.lexicon import grammar, prose
from unseen.names.mentions import CAPITALISED, GENDERED, Context, Evidence, evidence, names_a_thing
from unseen.names.renaming.holds import Hold, Reason
from unseen.names.rules import Span

_MEMBER = r"[A-Z][a-z]+(?:[ '-][A-Z][a-z]+)?"
# Capitalised words with commas between, and "and" or "or" before the last.
_LIST = re.compile(rf"\b{_MEMBER}(?:, {_MEMBER}){{0,30}},? (?:and|or) {_MEMBER}\b")
_BETWEEN_MEMBERS = re.compile(r",? (?:and|or) |, ")
_EVERYDAY = prose("words.weekdays", "words.months", "words.not_names")
# What only people do. Towns and firms have things too.
_DEEDS = prose("cues.animate") - {"has", "had", "'s", "'"}


class Mention(NamedTuple):
    """One place in which a row names a person."""

    text: str
    span: Span

    @property
    def context(self) -> Context:
        return Context.of(self.text, *self.span)


@cache
def is_everyday_name(word: str) -> bool:
    """Whether a word is a first name that stories give their people."""
    name = gazetteer.first_name(word.title() if word.islower() else word)
    is_known = word in prose("words.either_gender", "words.mostly_names", "words.verbs_too")
    return is_known or bool(name and name.is_popular)


@cache
def _is_only_a_first_name(word: str) -> bool:
    """Whether a word is a first name, and no place or month."""
    is_listed = gazetteer.first_name(word.title() if word.islower() else word) is not None
    is_a_surname = word in gazetteer.surnames("en_US") or gazetteer.is_common_word(word)
    is_more = gazetteer.place_kind(word) or word in prose("words.months")
    return not is_more and (is_everyday_name(word) or (is_listed and not is_a_surname))


def misused(
    people: Mapping[str, Sequence[Mention]], text: str, cast: Collection[str], proved: set[str]
) -> Hold | None:
    """The hold, if any, of a row whose `text` does not show each of its `people` to be a person.

    The names of the data set's `cast` need only stand where a place would not. Those that are
    `proved` by other rows need nothing.
    """
    for one, other in combinations(sorted(set(people) - proved), 2):
        if _may_be_one_name(one, other):
            return Hold(Reason.INFLECTED, other)
    for name, mentions in people.items():
        for mention in () if name in proved else mentions:
            form = mention.text[slice(*mention.span)]
            is_a_family = form == f"{name.split()[-1]}s"
            if not is_a_family and _is_no_person(form, mention.context):
                return Hold(Reason.NO_PERSON, name)
    shown = proved | {
        name
        for name, mentions in people.items()
        if _is_shown(name, mentions, is_cast=name in cast, is_alone=len(people) == 1)
    }
    for members in _lists(text, people):
        if stranger := next((each for each in members if each not in people), None):
            return Hold(Reason.PARTLY, stranger)
        first_names = [each for each in members if " " in each or _is_only_a_first_name(each)]
        first_names += (each for each in members if each in proved and each not in first_names)
        if 2 * len(first_names) > len(members) or (len(members) == 2 and shown & {*members}):
            shown.update(members)
        elif len(members) > 2:
            return Hold(Reason.NO_PERSON, min(set(members).difference(first_names)))
    return next((Hold(Reason.NO_PERSON, name) for name in people if name not in shown), None)


def _may_be_one_name(one: str, other: str) -> bool:
    """Whether two names differ only in accents, the order of their letters, or a last letter."""
    one, other = _without_accents(one), _without_accents(other)
    is_reordered = one[:1] == other[:1] and sorted(one) == sorted(other)
    return is_reordered or one == other[:-1] or other == one[:-1]


@cache
def _without_accents(name: str) -> str:
    return "".join(filterfalse(combining, normalize("NFKD", name)))


def _is_no_person(form: str, context: Context) -> bool:
    """Whether a mention stands as a thing, a unit or a place does."""
    previous, (following, then, _) = context.before[0], context.after
    is_a_unit = previous.isdigit() and following in ("", ".", "?")
    is_a_place = (previous, following) == ("from", "to") and gazetteer.place_kind(then)
    return bool(is_a_unit or is_a_place) or names_a_thing(form, context)


def unfound(people: Collection[str], text: str, stock_words: Collection[str]) -> Hold | None:
    """The hold, if any, of a row in which a word that is none of its `people` stands as one."""
    own = {word for name in people for word in name.split()}
    for match in CAPITALISED.finditer(text):
        word, lower = match[0], match[0].lower()
        if word in own or word in stock_words or lower in _no_names() or len(word) < 2:
            continue
        is_a_name = word.removesuffix("s") not in own and lower not in text
        if is_a_name and _stands_as_a_person(word, Context.of(text, *match.span())):
            return Hold(Reason.UNFOUND, word)
    return None


def _stands_as_a_person(word: str, context: Context) -> bool:
    """Whether a word acts or owns. One that is in no dictionary need only be a verb's subject."""
    found, following = evidence(word, context), context.after[0]
    is_plural = word.endswith("s") and (word[:-1].isupper() or following in ("are", "were"))
    if is_plural or following in ("and", "or"):
        return False
    if gazetteer.is_common_word(word) or gazetteer.place_kind(word):
        return found >= Evidence.ACTS
    has_a_verb = following.endswith("ed") or following in prose("cues.linking")
    return found >= (Evidence.SUBJECT if has_a_verb else Evidence.ACTS)


@cache
def _no_names() -> frozenset[str]:
    """The words, in lower case, that stand for people or days without naming them."""
    titles = prose(
        "titles.male", "titles.female", "titles.any", "kin.female", "kin.male", "kin.any"
    )
    days = frozenset(map(str.lower, _EVERYDAY))
    return days | titles | grammar("function", "pronouns", "determiners")


def _is_shown(name: str, mentions: Sequence[Mention], *, is_cast: bool, is_alone: bool) -> bool:
    """Whether some mention shows a person. The less a word is known as a name, the more must.

    A pronoun shows little of a common word, unless no one else in the row could be meant.
    """
    first = name.split()[0]
    is_listed = gazetteer.first_name(first) is not None
    is_a_word = gazetteer.is_common_word(first) and not is_everyday_name(first)
    is_plain = (
        (is_cast and not is_a_word) or _is_only_a_first_name(first) or (is_listed and " " in name)
    )
    for mention in mentions:
        context = mention.context
        found = evidence(first, context)
        if found == Evidence.TITLED or context.speaks:
            return True
        if found >= Evidence.NONE and is_plain:
            return True
        has_a_pronoun = GENDERED.search(mention.text, mention.span[1])
        if found >= Evidence.CAPITAL and has_a_pronoun and (is_alone or not is_a_word):
            return True
        is_a_deed = context.after[0] in _DEEDS
        if found == Evidence.ACTS and (is_a_deed or (is_listed and not is_a_word)):
            return True
    return False


def _lists(text: str, people: Collection[str]) -> Iterator[list[str]]:
    """The members of each list of names that has one of the people."""
    if " and " not in text and " or " not in text:
        return
    for match in _LIST.finditer(text):
        members = _BETWEEN_MEMBERS.split(match[0])
        # As in "Yesterday, Tom and Ann", "In Paris, Tom and Ann" and "If Tom and Ann".
        if members[0] not in people and len(members) > 2 and Context.of(text, *match.span()).opens:
            del members[0]
        members = [_person_in(each, people) for each in members if each not in _EVERYDAY]
        count = sum(each in people for each in members)
        if count > 1 or (count and len(members) > 2):
            yield members


def _person_in(member: str, people: Collection[str]) -> str:
    """The person whom a list's member names, with a title or a part of their name, if any."""
    words = member.split()
    own = (name for name in people if name == member or not set(name.split()).isdisjoint(words))
    return member if member in people else next(own, member)
