"""Does a row give one option twice?"""

from unseen.commands.audit.files import Files
from unseen.commands.audit.findings import Finding
from unseen.commands.audit.outcome import Outcome
from unseen.overlap.identity import plain
from unseen.words import counted

# Some data sets fill the unused places at the end of a row with one of these.
_PADDING = frozenset({"N/A", "n/a", "-", "--", "—"})


def check(files: Files) -> Outcome:
    """Compare each row's options. Spacing is ignored, but case is not, as Aa is not AA."""
    faults = []
    for file in (file for file in files if file.options):
        options = file.options.texts if file.options else ()
        rows = file.numbers([row for row, own in enumerate(options) if _has_one_twice(own)])
        finding = Finding(
            "repeated_options",
            f"Two options are the same in {counted(len(rows), 'row')}. If one is the key, a right "
            "answer can be marked wrong.",
            "Write another option for each, or leave them out.",
            rows=rows,
            dropped=rows,
        )
        faults += files.about(file, finding)
    return Outcome(findings=faults, checked=["repeated_options"] if files.each[0].options else [])


def _has_one_twice(options: list[str]) -> bool:
    texts = [plain(option) for option in options if option.strip()]
    while len(texts) > 2 and texts[-1] in _PADDING:
        texts.pop()
    return len(set(texts)) < len(texts)
