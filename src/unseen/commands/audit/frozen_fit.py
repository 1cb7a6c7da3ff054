"""Whether the frozen model's margins would mean anything on the data, and its fit if so."""

import numpy as np

from unseen.commands.audit.label_facts import LabelFacts
from unseen.commands.audit.options import AuditOptions
from unseen.commands.audit.outcome import NO_LABEL, Skipped
from unseen.errors import LimitError
from unseen.frozen.kernels.protocol import Kernel, TemplateKernel
from unseen.frozen.margins import MAX_CLASSES, TemplateFit, fit_templates
from unseen.names.dataset import Dataset
from unseen.names.templates import TemplatedRows

# Margins mean little if over this share of the rows are at odds with their template.
_MOST_AT_ODDS = 0.1


def fit_or_skip(
    dataset: Dataset,
    labels: LabelFacts,
    kernel: Kernel | TemplateKernel,
    options: AuditOptions,
    *,
    templates_repeat: bool,
) -> TemplateFit | Skipped:
    """Fit the frozen classifier, or return the reason why it is not fitted."""
    if options.margins == "never":
        return Skipped("You passed --margins never.")
    if labels.nothing_to_learn or dataset.labels is None:
        return labels.nothing_to_learn or Skipped(NO_LABEL)
    if np.isin(dataset.rows.template_ids[labels.marked_rows], labels.mixed).any():
        return Skipped(
            f"Some rows have the label {labels.marker}. Pass --missing-label {labels.marker} if it "
            "marks no label."
        )
    if options.margins == "auto" and (why := _why_not(dataset.rows, labels, templates_repeat)):
        can_fit = len(dataset.labels.classes) <= MAX_CLASSES
        return Skipped(why + " --margins always fits one anyway." * can_fit)
    try:
        return fit_templates(
            dataset.rows, dataset.labels, kernel, options.ridge, options.max_templates
        )
    except LimitError as error:
        return Skipped(options.as_flags(str(error)))


def _why_not(rows: TemplatedRows, labels: LabelFacts, templates_repeat: bool) -> str:
    if labels.without_classes:
        return labels.without_classes.reason
    if not templates_repeat:
        return (
            f"The {len(rows):,} rows have {len(rows.templates):,} templates, which barely repeat, "
            "so none could tell a rule from random labels."
        )
    if len(labels.at_odds) > _MOST_AT_ODDS * len(rows):
        return "The templates do not settle the labels, so there is no rule to learn."
    return ""
