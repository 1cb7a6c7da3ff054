"""`unseen.split`: a training file and a test file that share no symbol."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from unseen.arrays import Ints
from unseen.commands.loading import dataset_to_rename
from unseen.commands.split import partition
from unseen.commands.split import sides as choosing
from unseen.commands.split.folder import SplitFolder
from unseen.commands.split.options import SplitOptions
from unseen.commands.split.result import SplitResult
from unseen.data.examples import Examples, read_examples
from unseen.data.files import paths_among
from unseen.data.reading import TRAINING, is_in_memory, read_records
from unseen.data.records import Changes, Records
from unseen.errors import InputError
from unseen.names.dataset import Dataset
from unseen.names.labels import Labels
from unseen.names.mentions import CAPITALISED
from unseen.names.renaming.leftovers import missed_names
from unseen.names.renaming.mapping import mapping_bytes
from unseen.names.renaming.renamed import Renaming
from unseen.names.stories import on_known_passages
from unseen.names.tokens import canonical
from unseen.options import command
from unseen.settings import CONCLUSIVE_SHARE
from unseen.words import counted, listed

_NOTED_GAP, _FEW_MISSED = 0.1, 0.1
_FEWEST_STORIES, _MOST_QUESTIONS = 10, 30


@command(SplitOptions)
def split(options: SplitOptions) -> SplitResult:
    """Split a data set so that no symbol is on both sides, keeping template and label shares.

    The folder gets train.EXT, test.EXT and symbols.toml. It also gets mapping.json, which undoes
    the renaming of the test side, or, where the names are kept, unplaced.EXT. Data in memory needs
    no folder.
    """
    keep_names, seed = options.keep_names, options.seed
    if options.out is None and not is_in_memory(options.data):
        raise InputError("There is nowhere to write the split. Pass `out=FOLDER`.")
    records, folder = read_records(options.data, options, TRAINING), None
    roles = ("train", "test", "unplaced")[: 2 + keep_names]
    if options.out is not None:
        inputs = records.paths + paths_among(options.symbols_file, options.pool)
        folder = SplitFolder(Path(options.out), records, roles, inputs)
    dataset = dataset_to_rename(read_examples(records, options), options)
    rows, labels = dataset.rows, dataset.labels

    classes = labels.ids if labels else np.zeros(len(rows), np.int64)
    renaming = Renaming(dataset, replace(options, hold=options.hold and not keep_names), seed)
    groups, random = _groups(records, options.group), np.random.default_rng(seed)
    missed = missed_names(dataset)
    if keep_names:
        sides = partition.disjoint_sides(rows, classes, options.test_share, random, groups)
    else:
        # A few rows with a name that would stay can go to training, at no cost to the shares.
        are_few = groups is None and len(missed) <= _FEW_MISSED * len(rows)
        fixed = np.isin(np.arange(len(rows)), [*renaming.held, *(missed if are_few else ())])
        sides = choosing.stratified_sides(rows, classes, options.test_share, random, groups, fixed)
    parts = {role: np.flatnonzero(sides == side) for side, role in enumerate(roles)}
    if not len(parts["train"]) or not len(parts["test"]):
        raise InputError(
            "No way was found to part the symbols and leave rows on both sides. Leave out "
            "`keep_names`, to rename the test side."
            if keep_names
            else f"{records.name} has too few rows or groups to split. Add some."
        )
    symbol_counts = {role: len(np.unique(rows.take(part).fillers)) for role, part in parts.items()}
    notes = {"input": " ".join(dataset.notes), "format": " ".join(records.losses())}
    changes: dict[str, Changes] = {role: [{}] * len(part) for role, part in parts.items()}
    rule, contents = dataset.rule, {}
    if not keep_names:
        renamed = renaming.rename(parts["test"].tolist(), consistent=groups is not None)
        rule, changes["test"], symbol_counts["test"] = (
            renamed.rule,
            renamed.changes,
            renamed.fresh_symbols,
        )
        contents["mapping"] = mapping_bytes(renamed.edits, records)
        notes["renaming"] = " ".join(renamed.notes)
    selections = {role: (part.tolist(), changes[role]) for role, part in parts.items()}
    if folder is not None:
        folder.write(selections, contents | {"symbols": dataset.symbols_file(rule)})

    unplaced = int((sides == partition.UNPLACED).sum())
    template_gap = partition.share_gap(sides, rows.template_ids)
    label_gap = partition.share_gap(sides, classes) if labels else None
    if label_gap is None:
        notes["label_share_gap"] = "There is no label column."
    if keep_names and (unplaced > len(rows) / 4 or max(template_gap, label_gap or 0) > _NOTED_GAP):
        notes["unplaced_rows"] = (
            "The rows share symbols too widely to part them well. Without --keep-names, every row "
            "is placed and the shares are kept."
        )
    if renaming.held:
        notes["held"] = (
            f"{counted(len(renaming.held), 'row')} could not be renamed and stay true, and went to "
            "training."
        )
    notes["classes"] = _one_sided_classes(labels, sides)
    if groups is None:
        sets = parts["train"], parts["test"]
        notes["group"] = _shared_stories(dataset.examples, *sets) or _shared_passages(
            dataset, *sets
        )
    shared = _on_both_sides(dataset, missed, parts["train"], parts["test"])
    frames = {role: records.rebuilt(*selections[role]) for role in roles}
    return SplitResult(
        renamed=not keep_names,
        rows=len(rows),
        rows_with_symbols=rows.with_symbols,
        conclusive=rows.with_symbols >= CONCLUSIVE_SHARE * len(rows) and not shared,
        train_rows=len(parts["train"]),
        test_rows=len(parts["test"]),
        unplaced_rows=unplaced,
        train_symbols=symbol_counts["train"],
        test_symbols=symbol_counts["test"],
        template_share_gap=template_gap,
        label_share_gap=label_gap,
        discovery=dataset.discovery,
        files={role: str(path) for role, path in folder.files.items()} if folder else {},
        notes={topic: note for topic, note in notes.items() if note},
        frames={role: frame for role, frame in frames.items() if frame is not None},
        rule=rule,
        shared_names=shared,
        reading=options.reading_flags(),
    )


def _on_both_sides(
    dataset: Dataset, missed: Mapping[int, set[str]], train: Ints, test: Ints
) -> tuple[str, ...]:
    """The words that may be people, were left on the test side, and are in training too."""
    left = {word for row in test.tolist() for word in missed.get(row, ())}
    texts = (column[row] for column in dataset.examples.texts for row in train if left)
    words = {word for text in texts for word in CAPITALISED.findall(canonical(text))}
    return tuple(sorted(left & words))


def _shared_stories(examples: Examples, train: Ints, test: Ints) -> str:
    """A warning if test rows ask about a story of training, which is the longest text field.

    A field with few values is a stock instruction or question, and no story.
    """
    fields = examples.roles.text
    at = max(range(len(fields)), key=lambda field: sum(map(len, examples.texts[field])))
    stories = examples.texts[at]
    if len(fields) < 2 or len(set(stories)) < max(_FEWEST_STORIES, len(stories) / _MOST_QUESTIONS):
        return ""
    known = {stories[row] for row in train.tolist()} - {""}
    count = sum(stories[row] in known for row in test.tolist())
    return (
        f"{count:,} of the {counted(len(test), 'test row')} had the same {str(fields[at])!r} as a "
        "training row, so a model may remember it. To keep such rows on one side, pass "
        f"--group {shlex.quote(str(fields[at]))}."
    ) * bool(count)


def _shared_passages(dataset: Dataset, train: Ints, test: Ints) -> str:
    """The same warning, for passages that are few or have no field of their own."""
    count = len(on_known_passages(dataset.rows, len(dataset.examples.roles.text), train, test))
    return (
        f"{count:,} of the {counted(len(test), 'test row')} had the same passage as a training "
        "row, so a model may remember it. To keep such rows on one side, pass --group with a field "
        "that tells the passages apart."
    ) * bool(count)


def _groups(records: Records, name: str | None) -> Ints | None:
    """Each row's group, by number. A row with no value is a group of its own."""
    if name is None:
        return None
    numbers: dict[str | int, int] = {}
    cells = records.cells(records.find(name, "`group`"))
    return np.array(
        [numbers.setdefault(c.strip() or row, len(numbers)) for row, c in enumerate(cells)]
    )


def _one_sided_classes(labels: Labels | None, sides: Ints) -> str:
    """A warning of the classes that a side lacks, unless the labels are free text."""
    if labels is None or not choosing.are_classes(labels.ids):
        return ""
    train, test = (
        set(labels.ids[sides == side].tolist()) for side in (partition.TRAIN, partition.TEST)
    )
    lacking = [
        labels.names[c]
        for c in sorted(set(labels.ids.tolist()) - (train & test))
        if labels.names[c]
    ]
    if not lacking:
        return ""
    return (
        f"{counted(len(lacking), 'label')} could not be put on both sides, for want of "
        f"rows that can be parted: {listed(lacking[:8])}."
    )
