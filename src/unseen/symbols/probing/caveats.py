"""What a reader of a probe's figures needs to be told, and the reason for each null."""

from collections import Counter
from collections.abc import Iterator, Sequence

from unseen.symbols.probing.outcomes import Outcomes
from unseen.symbols.probing.results import ProbeResult
from unseen.symbols.verdict import mixed_templates

Note = tuple[str, str]
_SHOWN_CHARACTERS = 80


def caveats(
    result: ProbeResult, outcomes: Outcomes, everywhere: Sequence[str], *, expects_answers: bool
) -> Iterator[Note]:
    """Notes by topic. `everywhere` has the symbols that every row holds."""
    dataset = outcomes.dataset
    if dataset.labels is None:
        yield "accuracy", "The data has no labels, so there is no accuracy."
    elif mixed := mixed_templates(dataset.rows, dataset.labels):
        yield (
            "labels",
            f"{len(mixed):,} template(s) have more than one label. If the symbols decide it, a "
            "flip may be right and the renamed labels are wrong: keep those words literal.",
        )
    if expects_answers:
        yield from _unread(outcomes)
    if len({reading.written for reading in outcomes.readings}) == 1 and result.rows > 1:
        yield (
            "constant",
            f"The model answered every prompt with {outcomes.answers[0][:_SHOWN_CHARACTERS]!r}, "
            "so the lack of flips says little. Try another --prompt.",
        )
    if len(result.templates) == 1:
        yield "flip_rate", "All rows share one template, so the interval speaks of it alone."
    if everywhere and result.depends_on_names and not result.drivers:
        yield (
            "drivers",
            f"Every row holds {', '.join(map(repr, everywhere[:5]))}, which may cause the flips "
            "but cannot be tested. Add rows with other symbols.",
        )
    if result.length and not result.length.rows:
        yield "length", "No row has replacements of the same lengths. Supply some with --pool."
    if result.repeats is None:
        yield "repeats", "No prompt was asked twice: the model is taken to be deterministic."


def _unread(outcomes: Outcomes) -> Iterator[Note]:
    total = len(outcomes.answers)
    by_way: dict[str, Counter[str]] = {way: Counter() for way in ("alone", "inside", "text", "old")}
    for index, reading in enumerate(outcomes.readings):
        first = outcomes.readings[outcomes.originals[index]]
        kept = isinstance(first.value, int) and reading.written == first.written
        way = "old" if kept and reading.found == "text" else reading.found
        by_way[way][outcomes.answers[index][:_SHOWN_CHARACTERS]] += 1
    for topic, way, remark in (
        (
            "unread_answers",
            "text",
            "are none of the possible answers, or name several. They are compared as text, and "
            "count as wrong. Say how to read them with --map or --extract.",
        ),
        (
            "old_answers",
            "old",
            "repeat an old symbol that the renamed row lacks. They count as wrong, not as flips.",
        ),
        ("sentences", "inside", "were read out of longer text. --save shows how."),
    ):
        if answers := by_way[way]:
            count, example = answers.total(), answers.most_common(1)[0][0]
            yield topic, f"{count:,} of {total:,} answers, such as {example!r}, {remark}"
