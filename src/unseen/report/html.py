"""An audit as one self-contained page, with no script and no network."""

import os
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from unseen.io.writing import check_outputs, write_files
from unseen.report import audit_phrases, drawing, formats
from unseen.symbols.results import AuditResult

_SHOWN_TEMPLATES, _OPEN_TEMPLATES, _SHOWN_LEAKS, _SHOWN_EXAMPLES = 500, 12, 25, 5


def write_report(result: AuditResult, path: str | os.PathLike[str]) -> None:
    """Write an audit's HTML page. The audit's own inputs are never overwritten."""
    check_outputs([Path(path)], result.inputs)
    write_files({Path(path): render_page(result).encode()})


def render_page(result: AuditResult) -> str:
    """The page. Users' text is escaped."""
    environment = Environment(
        loader=PackageLoader("unseen.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plain=formats.plain, margin=formats.margin, p_value=formats.p_value)
    order = audit_phrases.weakest_first(result)[:_SHOWN_TEMPLATES]
    worst = [(t.worst_example_margin, i) for i, t in enumerate(result.templates) if t.worst_example]
    return environment.get_template("audit.html").render(
        result=result,
        phrases=audit_phrases,
        colour=drawing.colour,
        graph=drawing.collision_drawing(result),
        scale=drawing.MarginScale(result),
        first_templates=order[:_OPEN_TEMPLATES],
        other_templates=order[_OPEN_TEMPLATES:],
        leaks=result.leaks[:_SHOWN_LEAKS],
        worst=[index for _, index in sorted(worst)[:_SHOWN_EXAMPLES]],
    )
