"""Did a generator leave a placeholder unfilled?"""

import re
from collections.abc import Sequence

import numpy as np

from unseen.arrays import offsets
from unseen.commands.audit.findings import Finding
from unseen.commands.audit.outcome import Outcome
from unseen.commands.audit.subject import Subject
from unseen.names.renaming.holding import looks_like_code
from unseen.words import counted

_FIELD = r"[A-Za-z_][\w.]+"
# In braces a field may have several words, an index or a format: {first-name}, {price:.2f}.
_BRACED = rf"{_FIELD} (?:-[A-Za-z]{{2,}}|\ \d|\[\w+\])* (?:![rs]|:[<>^,]?\d*(?:\.\d)?[dfs%])?"
# These are faults wherever they stand, outside code and LaTeX.
_FORMATS = re.compile(
    rf"""\{{(?: \{{\s*{_BRACED}\s*\}}\}} | (?<![\w\\^}}\]]\{{) (?:{_BRACED}|\d?)\}} )
    | %\({_FIELD}\)[sd] | \[object\ Object\]""",
    re.VERBOSE,
)
# These mask a name on purpose in some data sets, and are faults only where they are rare.
_MASKS = re.compile(
    r"""(?:<|\[)(?: (?:first|last|full)?[ _]?name | person | placeholder | insert[ _][\w ]+ | todo
    | noun | verb | city | number | object | subject | entity )[ _]?\d?[>\]] | %s(?<![\w%]%s)\b""",
    re.VERBOSE | re.IGNORECASE,
)
# Every match of either starts with one of these, which are much quicker to look for.
_OPENERS = "{%[<"
_MATHEMATICS = re.compile(
    r"\\[A-Za-z]{2}|[\^_]\{|\bsets?\s+\{|\bsets?\b.*\{\w{0,2}\}|\{\w{0,2}\}.*\bsets?\b"
    r"|[∈∪∩⊂]|=\s*\{\d?\}"
)
_RARE = 0.1


def check(subject: Subject) -> Outcome:
    """Search the text, the options and the labels for placeholders such as {name}."""
    examples = subject.dataset.examples
    columns = [*examples.texts, *filter(None, [examples.labels])]
    found = _first_matches(_FORMATS, columns)
    if len(masks := _first_matches(_MASKS, columns)) <= _RARE * len(examples):
        found |= masks
    for row in list(found):
        text = "\n".join(column[row] for column in columns)
        is_single = found[row].count("{") == 1
        if looks_like_code(text) or (is_single and _MATHEMATICS.search(text)):
            del found[row]
    if not (rows := subject.data_rows(np.array(sorted(found), np.int64))):
        return Outcome(checked=["placeholder"])
    finding = Finding(
        "placeholder",
        f"A placeholder such as {found[min(found)]} stands in {counted(len(rows), 'row')}.",
        "Fill them in, or leave them out.",
        rows=rows,
        command=subject.advice.clean(),
        dropped=rows,
    )
    return Outcome(findings=[finding], checked=["placeholder"])


def _first_matches(pattern: re.Pattern[str], columns: Sequence[Sequence[str]]) -> dict[int, str]:
    """The first match in each row that has one. A column is searched as one text."""
    found: dict[int, str] = {}
    for column in columns:
        text = "\0".join(column)
        if any(mark in text for mark in _OPENERS) and (matches := list(pattern.finditer(text))):
            starts = offsets(np.array(list(map(len, column))) + 1)
            rows = np.searchsorted(starts, [match.start() for match in matches], "right") - 1
            for row, match in zip(rows.tolist(), matches, strict=True):
                found.setdefault(row, match[0])
    return found
