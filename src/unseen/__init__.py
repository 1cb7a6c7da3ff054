"""Will this sequence model hold on names, sequences and tasks it has not seen?

Each public name is imported on first use, so `import unseen` loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unseen.errors import ConvergenceError, InputError, LimitError, UnseenError

if TYPE_CHECKING:
    from unseen.report.html import write_report
    from unseen.symbols.audit import audit
    from unseen.symbols.classifier import FreshSymbolClassifier
    from unseen.symbols.kernels import EqualityKernel, FiniteTransformer, Kernel, TransformerKernel
    from unseen.symbols.repair.rename import RenameResult, rename
    from unseen.symbols.repair.split import SplitResult, split
    from unseen.symbols.results import AuditResult

__all__ = [
    "AuditResult",
    "ConvergenceError",
    "EqualityKernel",
    "FiniteTransformer",
    "FreshSymbolClassifier",
    "InputError",
    "Kernel",
    "LimitError",
    "RenameResult",
    "SplitResult",
    "TransformerKernel",
    "UnseenError",
    "audit",
    "rename",
    "split",
    "write_report",
]

_HOMES = {
    "AuditResult": "symbols.results",
    "EqualityKernel": "symbols.kernels",
    "FiniteTransformer": "symbols.kernels",
    "FreshSymbolClassifier": "symbols.classifier",
    "Kernel": "symbols.kernels",
    "RenameResult": "symbols.repair.rename",
    "SplitResult": "symbols.repair.split",
    "TransformerKernel": "symbols.kernels",
    "audit": "symbols.audit",
    "rename": "symbols.repair.rename",
    "split": "symbols.repair.split",
    "write_report": "report.html",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unseen' has no attribute {name!r}")
    return getattr(import_module(f"unseen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
