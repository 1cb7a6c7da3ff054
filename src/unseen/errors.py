"""The exceptions that `unseen` raises on purpose. Each message names a cause and a fix."""

__all__ = ["ConvergenceError", "InputError", "LimitError", "UnseenError"]


class UnseenError(Exception):
    """Base of every deliberate error. The command prints its message and exits with status 2."""


class InputError(UnseenError, ValueError):
    """A file, column, rule or setting cannot be used."""


class LimitError(InputError):
    """The input is valid, but larger than a stated limit."""


class ConvergenceError(UnseenError, RuntimeError):
    """A solver stopped short of its tolerance."""
