"""An audit for the terminal: the verdict first, then the figures.

Users' text reaches Rich only inside `Text` objects, which it never reads as markup.
"""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from unseen.report.formats import lower_bound, margin, plain
from unseen.stats.rounding import round_down
from unseen.symbols.results import AuditResult, Finding, TemplateResult
from unseen.symbols.verdict import counted

_STATUS_STYLES = {"holds": "bold green", "fails": "bold red", "not_assessed": "bold yellow"}
_SHOWN_TEMPLATES = 12
_SHOWN_PER_FINDING = 3
_PATTERN_WIDTH = 220


def render_audit(result: AuditResult, *, every_template: bool = False) -> RenderableType:
    """The whole report. Unless `every_template`, only the weakest templates are listed."""
    return Group(*_sections(result, every_template))


def _sections(result: AuditResult, every_template: bool) -> Iterator[RenderableType]:
    yield Text(plain(result.verdict.summary), _STATUS_STYLES[result.verdict.status])
    yield Text(plain(result.verdict.scope))
    for finding in result.findings:
        yield Text()
        yield _finding(result, finding)
    yield Text()
    yield _labelled(*_figures(result))
    yield Text()
    yield from _template_table(result, every_template)
    shown = result.verdict.summary
    for note in dict.fromkeys(note for note in result.notes.values() if note not in shown):
        yield Text(f"Note: {plain(note)}", "dim")


def _labelled(*lines: tuple[str, str]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, line in lines:
        table.add_row(Text(label), Text(plain(line)))
    return table


def _finding(result: AuditResult, finding: Finding) -> Table:
    def named(index: int) -> str:
        template = result.templates[index]
        return f"#{index + 1} {plain(template.pattern, _PATTERN_WIDTH)} → {_labels(template)}"

    lines = []
    for place, index in enumerate(finding.templates[:_SHOWN_PER_FINDING]):
        lines.append(("Where" if place == 0 else "", named(index)))
        if finding.rivals:
            lines.append(("", f"is taken for {named(finding.rivals[place])}"))
    if (more := len(finding.templates) - _SHOWN_PER_FINDING) > 0:
        lines.append(("", f"and {counted(more, 'more template')}"))
    return _labelled(*lines, ("Why", finding.cause), ("Fix", finding.remedy))


def _labels(template: TemplateResult) -> str:
    if len(template.label_counts) < 2:
        return plain(template.label or "", 40)
    counts = sorted(template.label_counts.items(), key=lambda item: -item[1])
    return ", ".join(f"{plain(name, 20)} ×{n:,}" for name, n in counts[:3]) + ", …" * bool(
        counts[3:]
    )


def _figures(result: AuditResult) -> Iterator[tuple[str, str]]:
    label = f"label in {result.label_column}" if result.label_column else "no label"
    yield "Data", f"{result.source}: text in {', '.join(result.text_columns)}; {label}"
    yield (
        "Census",
        f"{counted(result.rows, 'row')}, {counted(len(result.templates), 'template')}, "
        f"{counted(result.symbols, 'symbol')} ({plain(', '.join(result.symbol_list[:4]), 60)}"
        f"{', …' * (result.symbols > 4)})",
    )
    graph = result.collisions
    yield (
        "Collisions",
        f"{counted(graph.edges, 'pair')} of rows share a name; one row meets up to "
        f"{graph.max_degree:,} others. Diversity ρ is {graph.rho:,.2f} in the worst template and "
        f"{graph.pooled_rho:,.2f} pooled (1 means one name is in every row).",
    )
    if model := result.model:
        shape = "" if model.beta is None else f", beta {model.beta:g}, gamma {model.gamma:g}"
        yield (
            "Model",
            f"{model.kernel}{shape}, ridge {model.ridge:g}; kernel of order {model.order}, which "
            f"holds {round_down(100 * model.share, 1)}% of the effect of names",
        )


def _template_table(result: AuditResult, every_template: bool) -> Iterator[RenderableType]:
    indices = sorted(
        range(len(result.templates)), key=lambda i: result.templates[i].fresh_margin or 0
    )
    shown = indices if every_template else indices[:_SHOWN_TEMPLATES]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("template → label" if result.classes else "template", overflow="fold")
    for heading in ("rows", *(("ideal", "fresh", "certified") if result.model else ())):
        table.add_column(heading, justify="right", no_wrap=True)
    failing = set(result.verdict.failing)
    for index in shown:
        template = result.templates[index]
        text = plain(template.pattern, _PATTERN_WIDTH) + f" → {_labels(template)}" * bool(
            result.classes
        )
        cells = [Text(str(index + 1)), Text(text), Text(f"{template.count:,}")]
        if result.model:
            vacuous = (template.certified_margin or 0) <= 0
            cells += (
                Text(margin(template.ideal_margin)),
                Text(margin(template.fresh_margin), "bold red" if index in failing else ""),
                Text("vacuous", "dim") if vacuous else Text(lower_bound(template.certified_margin)),
            )
        table.add_row(*cells)
    yield table
    if len(shown) < len(indices):
        which = "weakest" if result.model else "commonest"
        yield Text(f"These are the {len(shown)} {which} of {len(indices):,}; --all lists them all.")
    if result.model:
        legend = (
            "A margin above 0 is a right answer. Ideal: if names played no part. Fresh: on names "
            "absent from these rows (exact). Certified: a proved lower bound on fresh; vacuous "
            "when it is not above 0."
        )
        yield Padding(Text(legend, "dim"), (1, 0, 0, 0), expand=False)
