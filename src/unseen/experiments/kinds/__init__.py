"""The kinds of run. A new kind is one subclass of `Run` and one entry here."""

from unseen.experiments.kinds.diversity import DiversityRun
from unseen.experiments.kinds.frozen import FrozenRun
from unseen.experiments.kinds.losses import LossesRun
from unseen.experiments.kinds.run import Run
from unseen.experiments.kinds.symbols import AUDIT_MEASURES, SymbolRun

KINDS: dict[str, type[Run]] = {
    "symbols": SymbolRun,
    "frozen": FrozenRun,
    "losses": LossesRun,
    "diversity": DiversityRun,
}
MEASURES = frozenset(AUDIT_MEASURES).union(*(kind.MEASURES for kind in KINDS.values()))
