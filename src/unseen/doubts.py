"""What a command guessed or could not look at, and the one place where a verdict is reached."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

# A doubt that bears on this bears on every condition of a gate.
EVERYTHING = "everything"
# The conditions that mean nothing unless the labels were read right.
ON_LABELS = ("faults", "leak", "shortcut", "conflicts", "uncertified")
PASSED, FAILED, WITHHELD = 0, 1, 2


@dataclass(frozen=True)
class Doubt:
    """Something that was guessed, skipped or left unpaired.

    Attributes:
        kind: A short name for it, such as "guessed_label".
        message: What is in doubt, and how to settle it.
        bears_on: The conditions of `--fail-on` that cannot pass while it stands. "everything"
            stands for them all.
        option: The flag that settles it, or None if only other data can.
    """

    kind: str
    message: str
    bears_on: tuple[str, ...] = ()
    option: str | None = None


@dataclass(frozen=True)
class Decision:
    """The verdict on some conditions.

    Attributes:
        failed: The conditions that were met.
        withheld: Those that were not seen to be met, and cannot be ruled out.
        doubts: The doubts that bear on the withheld ones.
    """

    failed: tuple[str, ...]
    withheld: tuple[str, ...]
    doubts: tuple[Doubt, ...]

    @property
    def status(self) -> int:
        """The exit status: 1 if a condition is met, or else 2 if one is in doubt, or else 0."""
        if self.failed:
            return FAILED
        return WITHHELD if self.withheld else PASSED


NOTHING_ASKED = Decision((), (), ())


def decide(asked: Iterable[str], met: Collection[str], doubts: Iterable[Doubt]) -> Decision:
    """Judge the conditions that were `asked` about, given those that were seen to be `met`.

    What was found stands, whatever else is in doubt. A condition passes only if it was not met and
    no doubt bears on it.
    """
    conditions = sorted(set(asked))
    unmet = [name for name in conditions if name not in met]
    bearing = {
        doubt: [name for name in unmet if name in doubt.bears_on or EVERYTHING in doubt.bears_on]
        for doubt in doubts
    }
    return Decision(
        failed=tuple(name for name in conditions if name in met),
        withheld=tuple(name for name in unmet if any(name in own for own in bearing.values())),
        doubts=tuple(doubt for doubt, own in bearing.items() if own),
    )
