"""The commands that findings advise, spelled out for the data at hand."""

import shlex
from itertools import count

from unseen.commands.audit.options import AuditOptions
from unseen.data.files import STANDARD_INPUT, paths_among
from unseen.data.records import Records

_SHARED_OPTIONS = ("split", "symbols", "symbols_file", "kinds", "entity_model")


class Advice:
    """Builds the command lines that findings suggest.

    Each reads the data with the same options as this audit. DATA stands for data that is in no
    file.
    """

    def __init__(self, options: AuditOptions, records: Records) -> None:
        self._options = options
        paths = [path for path in paths_among(options.data) if path != STANDARD_INPUT]
        self._data = str(paths[0]) if paths else "DATA"
        self._extension = (
            records.extension if options.data is None or paths_among(options.data) else ".jsonl"
        )
        self._inputs = {path.name for path in paths_among(options.data, options.test)}

    def rename(self, *more: str) -> str:
        """The command that gives the data new names, with any `more` flags."""
        return self._command("rename", "--out", self._output("renamed", self._extension), *more)

    def split(self) -> str:
        """The command that splits the data into two sides that share no name."""
        return self._command("split", "--out", self._output("halves", ""), *self._given("group"))

    def clean(self, lead: str | None = None) -> str:
        """The command that writes the data without its faulty rows, and those of a kind of lead."""
        more = ("--drop", lead) if lead else ()
        return self._audit("--cleaned", self._output("cleaned", self._extension), *more)

    def flag(self) -> str:
        """The command that lists the rows to rewrite."""
        return self._audit("--flagged", self._output("flagged", ".csv"))

    def leave_out(self, marker: str) -> str:
        """The command that audits only the rows whose label is not `marker`."""
        return self._audit(f"--missing-label={marker}")

    def train(self) -> str:
        """The command that measures what the names cost a real model."""
        return self._command("train", *self._given("test", "group"))

    def _output(self, stem: str, extension: str) -> str:
        """An output name that no input has. The input may itself come from earlier advice."""
        names = (f"{stem}{number if number > 1 else ''}{extension}" for number in count(1))
        return next(name for name in names if name not in self._inputs)

    def _audit(self, *more: str) -> str:
        return self._command("audit", *self._given("test", "group"), *more)

    def _given(self, *names: str) -> list[str]:
        values = {name.replace("_", "-"): getattr(self._options, name) for name in names}
        return [
            word
            for flag, value in values.items()
            if isinstance(value, str) or paths_among(value)
            for word in (f"--{flag}", str(value))
        ]

    def _command(self, name: str, *more: str) -> str:
        flags = (*self._options.reading_flags(), *self._given(*_SHARED_OPTIONS))
        return shlex.join(["unseen", name, self._data, *flags, *more])
