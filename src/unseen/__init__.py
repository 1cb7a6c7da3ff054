"""Will this sequence model hold on names, sequences and tasks it has not seen?

Each public name is imported on first use, so `import unseen` loads nothing heavy.
"""

from typing import TYPE_CHECKING

from unseen.errors import ConvergenceError, InputError, LimitError, UnseenError
from unseen.lazy import exports

if TYPE_CHECKING:
    from unseen.evaluation.compare import CompareResult, compare
    from unseen.evaluation.dependence import DependenceResult, dependence
    from unseen.evaluation.probe import ProbeResult, probe
    from unseen.evaluation.score import ScoreResult, score
    from unseen.experiments.sweep import SweepResult, sweep
    from unseen.report.saving import write_plot, write_report
    from unseen.sequences.regularity.process import ProcessResult, process
    from unseen.sequences.risks.bound import bound
    from unseen.sequences.risks.results import BoundResult
    from unseen.symbols.auditing.audit import audit
    from unseen.symbols.auditing.results import AuditResult
    from unseen.symbols.fitting.classifier import FreshSymbolClassifier
    from unseen.symbols.fitting.token_classifier import TokenClassifier, fit_tokens
    from unseen.symbols.kernels import EqualityKernel, FiniteTransformer, Kernel, TransformerKernel
    from unseen.symbols.repair.rename import RenameResult, rename
    from unseen.symbols.repair.split import SplitResult, split
    from unseen.symbols.tasks.certify import CertifyResult, certify
    from unseen.symbols.tasks.plan import PlanResult, plan
    from unseen.symbols.tasks.sample import SampleResult, sample

__all__ = [
    "AuditResult",
    "BoundResult",
    "CertifyResult",
    "CompareResult",
    "ConvergenceError",
    "DependenceResult",
    "EqualityKernel",
    "FiniteTransformer",
    "FreshSymbolClassifier",
    "InputError",
    "Kernel",
    "LimitError",
    "PlanResult",
    "ProbeResult",
    "ProcessResult",
    "RenameResult",
    "SampleResult",
    "ScoreResult",
    "SplitResult",
    "SweepResult",
    "TokenClassifier",
    "TransformerKernel",
    "UnseenError",
    "audit",
    "bound",
    "certify",
    "compare",
    "dependence",
    "fit_tokens",
    "plan",
    "probe",
    "process",
    "rename",
    "sample",
    "score",
    "split",
    "sweep",
    "write_plot",
    "write_report",
]

_MODULES = {
    "evaluation.compare": ["CompareResult", "compare"],
    "evaluation.dependence": ["DependenceResult", "dependence"],
    "evaluation.probe": ["ProbeResult", "probe"],
    "evaluation.score": ["ScoreResult", "score"],
    "experiments.sweep": ["SweepResult", "sweep"],
    "sequences.risks.bound": ["bound"],
    "sequences.risks.results": ["BoundResult"],
    "sequences.regularity.process": ["ProcessResult", "process"],
    "report.saving": ["write_plot", "write_report"],
    "symbols.auditing.audit": ["audit"],
    "symbols.fitting.classifier": ["FreshSymbolClassifier"],
    "symbols.kernels": ["EqualityKernel", "FiniteTransformer", "Kernel", "TransformerKernel"],
    "symbols.repair.rename": ["RenameResult", "rename"],
    "symbols.repair.split": ["SplitResult", "split"],
    "symbols.auditing.results": ["AuditResult"],
    "symbols.tasks.certify": ["CertifyResult", "certify"],
    "symbols.tasks.plan": ["PlanResult", "plan"],
    "symbols.tasks.sample": ["SampleResult", "sample"],
    "symbols.fitting.token_classifier": ["TokenClassifier", "fit_tokens"],
}
__getattr__, __dir__ = exports(__name__, _MODULES)
