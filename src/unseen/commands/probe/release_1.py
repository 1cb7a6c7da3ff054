"""The prompts of release 84d087c, so that answers to its exports can still be read.

That release saw a row as flat cells of text. It knew no chats, options or worked solutions.
It renamed all that discovery found, from its built-in lists.
"""

from unseen.commands.probe.options import ProbeOptions
from unseen.commands.probe.prompts import Prompt
from unseen.data.examples import Examples, with_roles
from unseen.data.options import Reading
from unseen.data.paths import FieldPath
from unseen.data.records import Records
from unseen.data.release_1 import released_roles
from unseen.data.roles import choose_roles
from unseen.data.sources.dicts import DictRecords
from unseen.names.dataset import Dataset, Search, given_rule
from unseen.names.renaming.decks import Decks
from unseen.names.renaming.fresh_names import NameSupply
from unseen.names.renaming.loading import load_for_renaming
from unseen.names.renaming.pool import read_pool
from unseen.names.renaming.renamer import Renamer

_WHOLE_CELL = "(?s).+"


def dataset(records: Records, options: ProbeOptions) -> Dataset:
    """The rows and symbols as that release found them."""
    rule = given_rule(options.symbols, options.symbols_file)
    return load_for_renaming(
        _examples(records, options), rule, Search(templates_only=True, is_vetted=False)
    )


def renamer(found: Dataset, prompt: Prompt, options: ProbeOptions) -> Renamer:
    """A renamer that draws what that release drew."""
    rule, rows = found.rule, found.rows
    words = prompt.words.difference(rows.symbols, rows.literals, rule.symbol_of)
    avoid = [*words, *(found.labels.names if found.labels else ())]
    supply = NameSupply(rows, rule, options.seed, avoid, read_pool(options.pool, rule))
    return Renamer(found, Decks(supply, rows.symbols, unique=False), articles=False)


def _examples(records: Records, reading: Reading) -> Examples:
    """The examples as that release read them. Only JSON had dotted columns."""
    paths = {field: FieldPath((field,)) for field in records.fields}
    paths = records.columns if isinstance(records, DictRecords) else paths
    rows = zip(*map(records.cells, paths.values()), strict=True)
    flat = DictRecords(records.name, [dict(zip(paths, row, strict=True)) for row in rows])
    flat.notes = records.notes
    roles = released_roles(flat, reading) or choose_roles(flat, reading)
    return with_roles(flat, roles, Reading(label_pattern=_WHOLE_CELL if roles.label else None))
