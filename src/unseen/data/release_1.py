"""The fields that release 84d087c chose. Its score files and probe answers depend on them."""

from unseen.data import field_names as names
from unseen.data.field_names import fold
from unseen.data.inference import guess_label, is_prose, left_out
from unseen.data.options import Reading
from unseen.data.records import Records
from unseen.data.roles import Roles, named_fields
from unseen.doubts import Doubt

_WHOLE_TEXT = names.WHOLE_TEXT - {"ctx"}


def released_roles(records: Records, reading: Reading) -> Roles | None:
    """Choose the text and the label as release 84d087c did. None where it would have refused."""
    (texts, label), doubts = named_fields(records, reading), list[Doubt]()
    free = [name for name, path in records.columns.items() if path not in (*texts, label)]
    labels = [name for name in free if fold(name) in names.LABEL]
    if label is None and reading.label is not False and labels:
        label = records.columns[labels[0]]
    if not texts:
        others = [name for name in free if name not in labels]
        prose = [name for name in others if is_prose(records.cells(name))]
        usual = [
            n
            for n in prose or others
            if fold(n).rstrip("0123456789 ") in names.FIRST_TEXT | _WHOLE_TEXT
        ]
        whole = [name for name in others if fold(name) in _WHOLE_TEXT]
        chosen = prose or others
        if len(whole) == 1 and usual in ([], whole):
            doubts += left_out([name for name in prose if name not in whole])
            chosen = whole
        elif usual and usual == (prose or usual):
            chosen = usual
        elif len(chosen) != 1:
            return None
        texts, free = (
            [records.columns[name] for name in chosen],
            [n for n in free if n not in chosen],
        )
    if (
        label is None
        and reading.label is not False
        and (guessed := guess_label(records, free, doubts))
    ):
        label = records.columns[guessed]
    return Roles(tuple(texts), label, doubts=tuple(doubts))
