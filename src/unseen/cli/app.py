"""Run one command, and map its failures to exit statuses."""

import errno
import gc
import inspect
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from unseen.cli.commands import COMMANDS, QUESTION, overview
from unseen.errors import InputError, UnseenError
from unseen.report.formats import plain

_BAD_INPUT, _INTERRUPTED, _BROKEN_PIPE = 2, 130, 141
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if sys.stdout is None or sys.stdout.closed:
        return _refuse("Standard output is closed. Send it to a file, or to the null device.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack ρ, or the user's script
    if arguments is None:  # the process is ours, and holds many small objects but few cycles
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        status = _run(sys.argv[1:] if arguments is None else list(arguments))
        sys.stdout.flush()
    except UnseenError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("The machine ran out of memory. Try a sample of the rows.")
    except KeyboardInterrupt:
        if arguments is None:  # the process is ending, and one more Ctrl-C needs no traceback
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten()
        return _BROKEN_PIPE
    except OSError as error:  # from a redirected stdout, or a library's temporary file
        if error.errno == errno.EBADF:
            _drop_unwritten()
            return _refuse("Standard output cannot be written to. Send it to a file.")
        if error.errno not in _NO_ROOM:
            raise
        _drop_unwritten()
        return _refuse(f"The output cannot be written: {error.strerror}. Free some disk space.")
    return status or 0


def _drop_unwritten() -> None:
    """Python would try again to flush stdout as it exits, and print the failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: list[str]) -> int | None:
    """Only the command that is named is imported, and for the overview not even the parser."""
    if arguments in ([], ["--help"], ["-h"]):
        print(overview())
        return 0
    from cyclopts import App, CycloptsError, Parameter

    from unseen.cli.flags import DASH, command_line

    app = App(
        name="unseen", help=QUESTION, version=_version, default_parameter=Parameter(negative=())
    )
    declared = {}
    for name in [arguments[0]] if arguments[0] in COMMANDS else COMMANDS:
        run = getattr(import_module(f"unseen.cli.{COMMANDS[name].module}"), name)
        declared[name] = run.__annotations__["options"]
        app.command(command_line(declared[name], run), name=name, help=inspect.getdoc(run))
    arguments = [DASH if each == "-" else each for each in arguments]
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise InputError(f"{error} Run the command with --help for its options.") from None
    try:
        return command(*bound.args, **bound.kwargs)
    except UnseenError as error:
        raise UnseenError(declared[arguments[0]].as_flags(str(error))) from None


def _version() -> str:
    from importlib.metadata import version

    return version("unseen")


def _refuse(message: str) -> int:
    print(f"error: {plain(message)}", file=sys.stderr)
    return _BAD_INPUT
