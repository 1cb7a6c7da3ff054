"""Refuse to rename a data set in which another field says what the names stand for."""

import re
from collections import Counter, defaultdict

from unseen.data.field_names import fold, is_bookkeeping
from unseen.data.roles import overlap
from unseen.names import gazetteer
from unseen.names.dataset import Dataset
from unseen.names.renaming.holds import CannotRename
from unseen.names.renaming.vetting import found_people

_ABOUT_GROUPS = re.compile(
    r"\b(?:stereotyp\w*|ethnic\w*|race|racial|religio\w+|caste|nationality)\b"
)
_MOST_VALUES, _FEWEST_NAMES, _SAMPLE_ROWS, _NEARLY_ALL = 12, 4, 5000, 0.95


def refuse_names_that_carry_a_field(dataset: Dataset) -> None:
    """Refuse data whose people were chosen for a trait that a field records, such as a religion.

    New names keep only the gender, so that field would no longer describe them.
    """
    people, examples = found_people(dataset), dataset.examples
    roles, records = examples.roles, examples.records
    rows = range(0, len(examples), len(examples) // _SAMPLE_ROWS + 1) if people else ()
    casts = {row: tuple(s for s in dataset.rows.row_symbols(row) if s in people) for row in rows}
    casts = {row: cast for row, cast in casts.items() if cast}
    taken = (*roles.text, *roles.ignored, *(roles.choices.paths if roles.choices else ()))
    for name, path in records.columns.items() if casts else ():
        if any(overlap(path, other) for other in taken):
            continue
        cells = records.cells(name)
        values = {row: cells[examples.rows[row]] for row in casts}
        is_named = _ABOUT_GROUPS.search(fold(name)) and any(values.values())
        may_follow = not is_bookkeeping(name) and not (roles.label and overlap(path, roles.label))
        if is_named or (may_follow and _follows_the_names(dataset, casts, values)):
            raise CannotRename(
                f"The field {name!r} of {dataset.name} seems to say what its names stand for, and "
                f"would not describe new ones. If it does not, pass `ignore={name}`."
            )


def _follows_the_names(
    dataset: Dataset, casts: dict[int, tuple[str, ...]], values: dict[int, str]
) -> bool:
    """Whether a field's few values go with a row's first name, not with its wording or gender."""
    if not 1 < len(set(values.values())) <= _MOST_VALUES:
        return False
    templates = dataset.rows.template_ids
    by_name: dict[object, Counter[str]] = defaultdict(Counter)
    by_template: dict[object, Counter[str]] = defaultdict(Counter)
    seen = set()
    for row, cast in casts.items():
        if (cast[0], templates[row]) not in seen:
            seen.add((cast[0], templates[row]))
            first = gazetteer.first_name(cast[0].split()[0])
            by_name[cast[0]][values[row]] += 1
            by_template[templates[row], first and first.gender][values[row]] += 1
    recurring = [own for own in by_name.values() if own.total() > 1]
    twins = [own for own in by_template.values() if own.total() > 1]
    is_the_name = len(set(values.values())) >= len(by_name)
    if len(recurring) < _FEWEST_NAMES or not twins or is_the_name:
        return False
    return _agreement(recurring) >= _NEARLY_ALL and _agreement(twins) < 0.75


def _agreement(groups: list[Counter[str]]) -> float:
    """The share of the pairs within these groups that have one value."""
    pairs = sum(own.total() * (own.total() - 1) for own in groups)
    return sum(count * (count - 1) for own in groups for count in own.values()) / pairs
