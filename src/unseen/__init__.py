"""Will this sequence model hold on names, sequences and tasks it has not seen?

Each public name is imported on first use, so `import unseen` loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unseen.errors import ConvergenceError, InputError, LimitError, UnseenError

if TYPE_CHECKING:
    from unseen.report.saving import write_plot, write_report
    from unseen.symbols.audit import audit
    from unseen.symbols.classifier import FreshSymbolClassifier
    from unseen.symbols.kernels import EqualityKernel, FiniteTransformer, Kernel, TransformerKernel
    from unseen.symbols.repair.rename import RenameResult, rename
    from unseen.symbols.repair.split import SplitResult, split
    from unseen.symbols.results import AuditResult
    from unseen.symbols.tasks.certify import CertifyResult, certify
    from unseen.symbols.tasks.plan import PlanResult, plan
    from unseen.symbols.tasks.sample import SampleResult, sample

__all__ = [
    "AuditResult",
    "CertifyResult",
    "ConvergenceError",
    "EqualityKernel",
    "FiniteTransformer",
    "FreshSymbolClassifier",
    "InputError",
    "Kernel",
    "LimitError",
    "PlanResult",
    "RenameResult",
    "SampleResult",
    "SplitResult",
    "TransformerKernel",
    "UnseenError",
    "audit",
    "certify",
    "plan",
    "rename",
    "sample",
    "split",
    "write_plot",
    "write_report",
]

_MODULES = {
    "report.saving": ["write_plot", "write_report"],
    "symbols.audit": ["audit"],
    "symbols.classifier": ["FreshSymbolClassifier"],
    "symbols.kernels": ["EqualityKernel", "FiniteTransformer", "Kernel", "TransformerKernel"],
    "symbols.repair.rename": ["RenameResult", "rename"],
    "symbols.repair.split": ["SplitResult", "split"],
    "symbols.results": ["AuditResult"],
    "symbols.tasks.certify": ["CertifyResult", "certify"],
    "symbols.tasks.plan": ["PlanResult", "plan"],
    "symbols.tasks.sample": ["SampleResult", "sample"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unseen' has no attribute {name!r}")
    return getattr(import_module(f"unseen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
