"""Options that are declared once, for a command's Python function and for its flags alike.

A command's options are the fields of a frozen dataclass, each annotated with an `Option`. The
library's errors name an option as Python does, in backticks, and `as_flags` rewrites that for the
command line.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import wraps
from typing import Annotated, Any, ParamSpec, TypeVar

from unseen import settings

Arguments = ParamSpec("Arguments")
Chosen = TypeVar("Chosen")
Returned = TypeVar("Returned")

# The first branch passes over users' text, which stands in quotes.
_MENTION = re.compile(r"""(?<!\w)'[^']*'(?!\w)|(?<!\w)"[^"]*"|`(\w+)(?:=([^`]+))?`""")


@dataclass(frozen=True)
class Option:
    """What an option means, and how the command line takes it.

    Args:
        help: The meaning, for the function's docstring and the command's help.
        typed: The type on the command line, where it is narrower than in Python.
        parse: Turns the command line's value into the function's.
        flag: The flag, or the name of a positional argument, where it is not the option's own.
        positional: Whether the command line takes it without a flag.
        repeated: Whether it takes all the remaining positional arguments.
        required: Whether the command line needs it, although Python does not.
        off: The help of a second flag, `--no-NAME`, which passes False.
        python_only: Whether it has no flag.
    """

    help: str
    typed: Any = None
    parse: Callable[[Any], Any] | None = None
    flag: str | None = None
    positional: bool = False
    repeated: bool = False
    required: bool = False
    off: str | None = None
    python_only: bool = False


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of every group of options. A group that checks its values calls its bases first."""

    def __post_init__(self) -> None:
        """Refuse values that cannot be used."""

    @classmethod
    def declared(cls) -> dict[str, Option]:
        """The `Option` of each field, by the field's name."""
        return {field.name: vars(field.type)["__metadata__"][0] for field in fields(cls)}

    @classmethod
    def as_flags(cls, message: str) -> str:
        """Rewrite the options that a message mentions as flags: `copies=3` becomes --copies 3."""
        declared = cls.declared()

        def rewrite(mention: re.Match[str]) -> str:
            name, value = mention[1], mention[2]
            if name not in declared or declared[name].python_only:
                return mention[0]
            if declared[name].positional:
                return declared[name].flag or name.upper()
            flag = declared[name].flag or f"--{name.replace('_', '-')}"
            if value == "False":
                return f"--no-{flag[2:]}"
            return flag if value in (None, "True") else flag + " " + (value.strip("'") or value)

        return _MENTION.sub(rewrite, message)


@dataclass(frozen=True, kw_only=True)
class Seeded(Options):
    """Randomness."""

    seed: Annotated[int, Option("Fixes every random draw.")] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        settings.check_count("`seed`", self.seed, least=0)


@dataclass(frozen=True, kw_only=True)
class Writing(Options):
    """Writing files."""

    force: Annotated[
        bool,
        Option("Write the output even if a file that you did not name, or a part of one, is lost."),
    ] = False


def names_in(given: str | Iterable[str] | None) -> set[str]:
    """The names in an option that takes several, as a list or with commas between."""
    lists = [given] if isinstance(given, str) else given or ()
    return {name.strip().lower() for names in lists for name in names.split(",")}


def command(
    options: Callable[Arguments, Chosen],
) -> Callable[[Callable[[Chosen], Returned]], Callable[Arguments, Returned]]:
    """Turn a function of an options class into one that takes that class's fields as arguments.

    The docstring of the new function gains an "Args:" section, from the help of each `Option`.
    """

    def decorate(steps: Callable[[Chosen], Returned]) -> Callable[Arguments, Returned]:
        @wraps(steps)
        def function(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
            return steps(options(*args, **kwargs))

        parameters = inspect.signature(options).parameters.values()
        described = (
            textwrap.fill(
                f"{each.name}: {each.annotation.__metadata__[0].help}",
                width=96,
                break_on_hyphens=False,
                initial_indent=" " * 4,
                subsequent_indent=" " * 8,
            )
            for each in parameters
        )
        function.__doc__ = "\n".join([inspect.getdoc(steps) or "", "", "Args:", *described])
        vars(function)["__signature__"] = inspect.signature(steps).replace(
            parameters=[each.replace(annotation=each.annotation.__origin__) for each in parameters]
        )
        return function

    return decorate
