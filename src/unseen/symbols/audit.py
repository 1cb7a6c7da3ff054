"""`unseen.audit`: would a model trained on this data set learn the rule, or the names?"""

from collections.abc import Sequence

import numpy as np

from unseen import settings
from unseen.errors import InputError, LimitError
from unseen.io.reading import Data, read_table
from unseen.symbols import example
from unseen.symbols.arrays import tally
from unseen.symbols.collisions import collision_graph
from unseen.symbols.dataset import Dataset, FilePath, Symbols, given_rule, load_dataset
from unseen.symbols.diversity import Diversity, measure_diversity
from unseen.symbols.kernels.choice import KernelChoice, choose_kernel
from unseen.symbols.kernels.transformer import TransformerKernel, TransformerTables
from unseen.symbols.margins import Margins, template_margins
from unseen.symbols.results import AuditResult, Collisions, ModelSummary, TemplateResult
from unseen.symbols.templates import TemplatedRows, pattern
from unseen.symbols.verdict import census_findings, judge, no_verdict

_PAIRED_TEMPLATES = 2000
_FEW_DESIGN_POINTS = 128
_MARGINS = ("ideal_margin", "fresh_margin", "certified_margin")


def audit(
    data: Data | None = None,
    *,
    text: str | Sequence[str] | None = None,
    label: str | bool | None = None,
    symbols: Symbols = None,
    symbols_file: FilePath | None = None,
    kernel: KernelChoice = "transformer",
    activation: str = "relu",
    beta: float = settings.BETA,
    gamma: float = settings.GAMMA,
    ridge: float = settings.RIDGE,
    max_templates: int = settings.MAX_TEMPLATES,
) -> AuditResult:
    """Audit a templated data set: its templates, collisions and margins on new names.

    Args:
        data: A path or a pandas or Polars frame. Without it, a built-in example.
        text: The column or columns of text, inferred by default.
        label: The column of labels, inferred by default. False says that there is none.
        symbols: A regular expression that matches the symbols, or a list of them.
        symbols_file: A symbols file, in place of `symbols`.
        kernel: "transformer", "equality", or a kernel object.
        activation: The transformer's activation: "relu", "erf" or "gelu".
        beta: The transformer's inverse temperature β.
        gamma: The weight γ of its positions.
        ridge: The penalty λ on the classifier's squared norm.
        max_templates: Past this many templates, the margins are skipped.

    Raises:
        InputError: If the data or a setting cannot be used.
    """
    ridge = settings.check_number("ridge", ridge, positive=True, example=settings.RIDGE)
    if max_templates < 0:
        raise InputError(f"--max-templates is {max_templates}. Use 0 or more.")
    chosen = choose_kernel(kernel, beta, gamma, activation)
    rule = given_rule(symbols, symbols_file)
    if data is None:
        dataset = load_dataset(example.example_table(), rule or given_rule(example.SYMBOLS))
    else:
        dataset = load_dataset(read_table(data), rule, text, label)
    rows, labels = dataset.rows, dataset.labels
    notes = {"input": " ".join(dataset.notes)} if dataset.notes else {}
    diversity = measure_diversity(rows)
    collisions = _collisions(rows, diversity, notes)
    findings = census_findings(rows, labels)

    margins, model = None, None
    if labels is None:
        skipped = notes["label"] = "There is no label column. Name one with --label."
    elif len(labels.classes) == 1:
        skipped = "There is one class only, so there is no rule to learn."
    else:
        try:
            margins = template_margins(rows, labels, chosen, ridge, max_templates)
        except LimitError as error:
            skipped = str(error)
    if margins is None or labels is None:
        verdict = no_verdict(skipped)
        notes |= dict.fromkeys((*_MARGINS, "model"), skipped)
    else:
        model = _model_summary(chosen, margins, notes)
        fitted = (
            "a frozen one-layer transformer"
            if isinstance(chosen, TransformerKernel)
            else f"a classifier with the kernel {model.kernel}"
        )
        verdict, failures = judge(rows, labels, diversity, margins, fitted)
        findings += failures

    return AuditResult(
        verdict=verdict,
        findings=tuple(findings),
        source=dataset.table.name,
        text_columns=dataset.columns.text,
        label_column=None if labels is None else dataset.columns.label,
        rows=len(rows),
        symbols=len(rows.symbols),
        symbol_list=rows.symbols,
        classes=() if labels is None else tuple(labels.names),
        templates=_templates(dataset, diversity, margins),
        collisions=collisions,
        model=model,
        notes=notes,
    )


def _collisions(rows: TemplatedRows, diversity: Diversity, notes: dict[str, str]) -> Collisions:
    graph = collision_graph(rows, _PAIRED_TEMPLATES)
    if len(rows.templates) > _PAIRED_TEMPLATES:
        notes["by_template"] = (
            f"Pairs are listed for the {_PAIRED_TEMPLATES:,} commonest templates."
        )
    return Collisions(
        edges=graph.edges,
        max_degree=int(graph.degrees.max()),
        mean_degree=float(graph.degrees.mean()),
        isolated_rows=int((graph.degrees == 0).sum()),
        rho=diversity.rho,
        pooled_rho=diversity.pooled_rho,
        by_template=tuple(map(tuple, graph.pairs.tolist())),
    )


def _model_summary(kernel: object, margins: Margins, notes: dict[str, str]) -> ModelSummary:
    expansion = margins.model.expansion
    tabulator = expansion.tabulator
    points = tabulator.attention.points if isinstance(tabulator, TransformerTables) else None
    if points is not None and points < _FEW_DESIGN_POINTS:
        notes["design_points"] = (
            f"With this many templates the kernel is averaged over only {points} points, like a "
            "network with that many heads. Margins near 0 could have either sign at infinite width."
        )
    if not margins.tight:
        notes["certified_margin"] = (
            "The search for the best certificate stopped at its work limit. The certified margins "
            "are valid, but some could be higher."
        )
    if isinstance(kernel, TransformerKernel):
        name, beta, gamma = f"transformer, {kernel.activation}", kernel.beta, kernel.gamma
    else:
        name, beta, gamma = getattr(kernel, "__name__", type(kernel).__name__), None, None
        notes["model"] = "Only the transformer kernel has beta, gamma and design points."
    ridge, gap = margins.problem.ridge, margins.model.fit.gap
    return ModelSummary(name, beta, gamma, ridge, expansion.order, expansion.share, points, gap)


def _templates(
    dataset: Dataset, diversity: Diversity, margins: Margins | None
) -> tuple[TemplateResult, ...]:
    rows, labels = dataset.rows, dataset.labels
    examples = np.unique(rows.template_ids, return_index=True)[1]
    label_counts: list[dict[str, int]] = [{} for _ in rows.templates]
    if labels is not None:
        names = labels.names
        counts = tally(rows.template_ids, labels.ids, (len(rows.templates), len(names))).tocoo()
        for template, label, count in zip(counts.row, counts.col, counts.data, strict=True):
            label_counts[template][names[label]] = int(count)
    return tuple(
        TemplateResult(
            pattern=pattern(template),
            count=int(rows.counts[index]),
            label=max(label_counts[index], key=label_counts[index].__getitem__, default=None),
            label_counts=label_counts[index],
            example=dataset.text(examples[index]),
            top_symbol=rows.symbols[top] if (top := diversity.top_symbols[index]) >= 0 else None,
            top_symbol_share=float(diversity.top_shares[index]),
            ideal_margin=float(margins.ideal[index]) if margins else None,
            fresh_margin=float(margins.fresh[index]) if margins else None,
            certified_margin=float(margins.certified[index]) if margins else None,
        )
        for index, template in enumerate(rows.templates)
    )
