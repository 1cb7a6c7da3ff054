"""The list of commands, and the mapping from failures to exit statuses."""

import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from unseen.cli import audit, probe, processes, repair, sweep, tasks, text
from unseen.errors import UnseenError
from unseen.report.formats import plain

_BAD_INPUT, _INTERRUPTED, _BROKEN_PIPE = 2, 130, 141

app = App(
    name="unseen",
    help="Will this sequence model hold on names, sequences and tasks it has not seen?",
    version=lambda: version("unseen"),
    default_parameter=Parameter(negative=()),
)
for _module in (audit, repair, probe, tasks, text, processes, sweep):
    for _command in _module.COMMANDS:
        app.command(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack ρ, or the user's script
    try:
        command, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
        status = command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except CycloptsError as error:
        return _refuse(f"{error} Run the command with --help for its options.")
    except UnseenError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("The machine ran out of memory. Try a sample of the rows.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    return status or 0


def _refuse(message: str) -> int:
    print(f"error: {plain(message)}", file=sys.stderr)
    return _BAD_INPUT
