"""`unseen audit`: the flags that only the command line has, and what is printed."""

import sys
from typing import Annotated

from cyclopts import Parameter

import unseen
from unseen.cli.output import Json, Report, progress, show
from unseen.commands.audit.findings import CONDITIONS
from unseen.commands.audit.options import AuditOptions
from unseen.data.files import paths_among
from unseen.data.writing import check_outputs
from unseen.errors import InputError

# The kind of fault that a condition needs looked for, and the note that says why it was not.
_NEEDS = {
    "conflicts": ("conflicting_labels", "label"),
    "shortcut": ("shortcut", "baselines"),
    "near_duplicates": ("near_duplicates", "near_duplicates"),
}


def audit(
    options: AuditOptions,
    *,
    report: Report = None,
    fail_on: Annotated[
        list[str] | None,
        Parameter(help=f"Exit with status 1 on any of these: {', '.join(CONDITIONS)}."),
    ] = None,
    every_template: Annotated[
        bool, Parameter(name="--all", help="Also show every figure and every template.")
    ] = False,
    as_json: Json = False,
) -> int:
    """Would a model trained on this data set learn the rule, or the names?"""
    from unseen.report.audit_terminal import render_audit

    conditions = {name.strip().lower() for names in fail_on or () for name in names.split(",")}
    if unknown := sorted(conditions.difference(CONDITIONS)):
        raise InputError(f"--fail-on has no condition {unknown[0]!r}. Use {','.join(CONDITIONS)}.")
    inputs = paths_among(options.data, options.test, options.symbols_file)
    check_outputs(paths_among(report, options.write_symbols, options.flagged), inputs)
    with progress():
        result = unseen.audit(**vars(options))
    for name in sorted(conditions & {"overlap", "shared_rows"}) if result.overlap is None else ():
        raise InputError(f"--fail-on {name} compares two files. Pass the second with --test.")
    if "overlap" in conditions - result.conditions and "conclusive" in result.notes:
        raise InputError(
            f"--fail-on overlap cannot be checked. {result.notes['conclusive']} To compare only "
            "the rows, use --fail-on shared_rows."
        )
    if "leak" in conditions and not result.leak_tests:
        raise InputError(f"--fail-on leak cannot be checked. {result.notes['leaks']}")
    for condition, (kind, topic) in _NEEDS.items():
        unchecked = condition in conditions - result.conditions and kind not in result.checked
        if unchecked and (why := result.notes.get(topic)):
            raise InputError(f"--fail-on {condition} cannot be checked. {why}")
    if report is not None:
        unseen.write_report(result, report)
    show(result, lambda each: render_audit(each, every_template=every_template), as_json=as_json)
    if met := sorted(conditions & result.conditions):
        print(f"failed on: {', '.join(met)}", file=sys.stderr)
    return int(bool(met))
