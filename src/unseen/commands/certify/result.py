"""What `certify` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from unseen.frozen.tasks.abstraction import Abstraction
from unseen.frozen.tasks.graph_terms import GraphTerms
from unseen.results import Result


@dataclass(frozen=True)
class CertifiedTemplate:
    """The margins of one template, and what can be proved of them.

    A budget is an upper bound, from the paper, on how much margin the names can cost.

    Attributes:
        pattern: The template as text, with `{0}`, `{1}` and so on for its slots.
        count: The number of its rows in the sample.
        label: Its label.
        ideal_margin: The margin if names played no part in training.
        fresh_margin: The margin on names that do not occur in the sample.
        certified_margin: The level-set certificate: a proved lower bound on `fresh_margin`.
        budgets: The budget by each of the paper's five routes of proof, the least of those under
            "best", and the edge–wedge bound of section C.4 under "envelope".
        route: The route that gives the best budget, or None if the budgets do not apply.
        paper_margin: The paper's lower bound: the ideal margin minus the best budget.
        vacuous: The certificates that prove no positive margin. Ours is named "level_set".
    """

    pattern: str
    count: int
    label: str
    ideal_margin: float
    fresh_margin: float
    certified_margin: float
    budgets: Mapping[str, float]
    route: str | None
    paper_margin: float
    vacuous: tuple[str, ...]


@dataclass(frozen=True)
class IdealFacts:
    """The quantities of Theorem 2.4, which says when all ideal margins are positive.

    Attributes:
        least_eigenvalue: The least eigenvalue of N, the kernel matrix of the templates.
        separating_norm: R*, the least norm of a classifier with margin 1 on every template.
        ridge_threshold: A ridge below which every ideal margin is proved to be positive.
        representation_probability: A lower bound on the chance that `represented` is true.
        represented: Whether each template has at least half its expected rows in this sample.
    """

    least_eigenvalue: float
    separating_norm: float
    ridge_threshold: float
    representation_probability: float
    represented: bool


@dataclass(frozen=True)
class CertifyResult(Result):
    """The result of `unseen.certify`.

    Attributes:
        summary: How many templates hold on new names, and how many each certificate proves.
        task: The name of the task.
        rows: The number of rows in the sample.
        alphabet: The number of symbols that the rows were drawn from.
        ridge: The L2 penalty λ of the classifier.
        delta: The chance that the paper's bound fails for a template.
        templates: The margins and the bounds of each template.
        graph: Figures for the graph that joins two rows when they share a symbol.
        rho: The diversity ρ under the task's distribution: one over the largest chance that a row
            of a template contains a given symbol.
        proxy: The paper's B_ρ = w_max/ρ, where w_max is the most slots of any template.
        ideal: Whether the templates can be learned when names play no part.
        abstraction: The effect of an abstract prompt, or None if it was not asked for.
        doubts: What was guessed, skipped or left unpaired, and how to settle it.
        notes: Remarks by field or topic, such as why a field is None or infinite.
    """

    summary: str
    task: str
    rows: int
    alphabet: int
    ridge: float
    delta: float
    templates: tuple[CertifiedTemplate, ...]
    graph: GraphTerms
    rho: float
    proxy: float
    ideal: IdealFacts
    abstraction: Abstraction | None
    notes: Mapping[str, str]
