"""Match the documents of two files, and account for those that have no partner."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import Protocol, TypeVar

from unseen.commands.compare.divergences import Divergences
from unseen.commands.score.differences import PairedMetric
from unseen.commands.score.result import Scored
from unseen.doubts import Doubt
from unseen.errors import InputError

_MOST_NAMED = 1000


class Pairable(Protocol):
    """A document's line in a file."""

    @property
    def key(self) -> Hashable:
        """The value that it shares with its partner in the other file."""

    @property
    def name(self) -> str:
        """The name by which messages refer to it."""


E = TypeVar("E", bound=Pairable)


@dataclass(frozen=True)
class Unpaired:
    """How many lines are in A only and in B only, with the names of the first thousand."""

    a: int = 0
    b: int = 0
    a_ids: tuple[str, ...] = ()
    b_ids: tuple[str, ...] = ()

    @classmethod
    def joined(cls, tasks: Mapping[str, "Unpaired"]) -> "Unpaired":
        """Add up the unpaired lines of all tasks.

        With several tasks, each name starts with its task.
        """
        start = {task: f"{task}: " * (len(tasks) > 1) for task in tasks}
        a_ids = [start[task] + name for task, each in tasks.items() for name in each.a_ids]
        b_ids = [start[task] + name for task, each in tasks.items() for name in each.b_ids]
        a, b = sum(each.a for each in tasks.values()), sum(each.b for each in tasks.values())
        return cls(a, b, tuple(a_ids[:_MOST_NAMED]), tuple(b_ids[:_MOST_NAMED]))


@dataclass(frozen=True)
class PairedResults:
    """Two sides' results on the documents that they share.

    `same_run` says that B is a copy of A. `pooled` has the task and metric of each row that is part
    of a figure over all `tasks`. `gaps` says in what ways B's results are incomplete.
    """

    names: tuple[str, str]
    documents: int
    metrics: Sequence[PairedMetric]
    notes: dict[str, str]
    unpaired: Unpaired = field(default_factory=Unpaired)
    divergences: Divergences | None = None
    scored: Scored | None = None
    same_run: bool = False
    tasks: tuple[str, ...] = ()
    pooled: frozenset[tuple[str, str]] = frozenset()
    gaps: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()


def pair(a: Sequence[E], b: Sequence[E]) -> tuple[list[tuple[E, E]], Unpaired]:
    """Pair the lines that have equal keys, in A's order, and list those that are left over.

    Where several lines of a file share a key, they pair by name, and failing that in order.
    """
    partners: dict[int, int] = {}
    for described in (attrgetter("key", "name"), attrgetter("key")):
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index in sorted(set(range(len(b))) - set(partners.values())):
            waiting[described(b[index])].append(index)
        for index, entry in enumerate(a):
            if index not in partners and (others := waiting.get(described(entry))):
                partners[index] = others.popleft()
    pairs = [(a[index], b[partner]) for index, partner in sorted(partners.items())]
    only_a = [entry.name for index, entry in enumerate(a) if index not in partners]
    if not pairs:
        raise InputError(
            f"None of the {len(a):,} lines of A has the same document as one of the {len(b):,} "
            "of B. Pass results for the same text, or the same task and filter."
        )
    only_b = [b[index].name for index in sorted(chain.from_iterable(waiting.values()))]
    names = tuple(only_a[:_MOST_NAMED]), tuple(only_b[:_MOST_NAMED])
    return pairs, Unpaired(len(only_a), len(only_b), *names)
