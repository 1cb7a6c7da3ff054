"""Run each comparison of speed, check that both sides agree, and print the table of the docs.

python benchmarks/speed.py [NAME ...] [--samples FOLDER] [--release CHECKOUT] [--write]

It needs the [bench] and [models] extras, and 12 GB for the largest audit. FOLDER holds public data
sets, gsm8k_test.jsonl among them. CHECKOUT is of release 84d087c. What cannot be run is left out,
with a remark.
"""

import argparse
import re
import sys
from pathlib import Path

import numpy as np
import speed_audits
import speed_fits
import speed_prose
from measure import Line, agree, fastest, run_python, seconds

import unseen
from unseen.data.writing import write_files
from unseen.sequences import MarkovChain

PAGE = Path(__file__).parents[1] / "docs" / "measurements.md"
HEADER = "| work | ours | beside | result |\n|---|---|---|---|\n"


def bound(tokens=10**7):
    rng = np.random.default_rng(0)
    chain = MarkovChain(rng.dirichlet(np.ones(8), 8))
    rival, _ = fastest(lambda: np.bincount((64 * rng.random(tokens)).astype(np.intp)), 3)
    for count in (10_000, 1):
        ours, result = fastest(
            lambda n=count: unseen.bound(chain, sequences=n, length=tokens // n), 2
        )
        agree("the tokens", result.model.counts.sum() == tokens)
        work, ratio = f"`bound`, 8 states, {count:,} × {tokens // count:,} tokens", ours / rival
        beside = f"as many uniforms and a `bincount`: {seconds(rival)}"
        yield Line(work, seconds(ours), beside, f"{ratio:.0f}× its time")


def overview():
    taken = run_python("-m", "unseen", "--help", repeats=5).seconds
    yield Line("`unseen --help`", seconds(taken), "", "")


def table_row(line):
    return f"| {line.work} | {line.ours} | {line.beside} | {line.result} |\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the comparisons to run; all if left out")
    parser.add_argument("--samples", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--prose-rows", type=int, default=100_000)
    parser.add_argument("--write", action="store_true", help=f"replace the table in {PAGE.name}")
    options = parser.parse_args()
    samples, release = options.samples, options.release
    comparisons = {
        "public": samples and speed_audits.public_files(samples),
        "templates": release and speed_audits.long_templates(release),
        "scan": speed_audits.against_a_scan(),
        "prose": speed_prose.against_simple_tools(options.prose_rows),
        "people": samples and speed_prose.finding_people(samples),
        "discovery": speed_audits.discovery(),
        "dense": speed_fits.dense(),
        "liblinear": speed_fits.liblinear(),
        "bound": bound(),
        "help": overview(),
    }
    if unknown := set(options.names) - set(comparisons):
        parser.error(f"there is no {', '.join(unknown)}; choose among {', '.join(comparisons)}")
    if options.write and (options.names or not all(comparisons.values())):
        parser.error("--write needs every comparison: pass --samples and --release, and no names")
    print(table := HEADER, end="")
    for name in options.names or comparisons:
        if not comparisons[name]:
            print(f"Left out {name}: it needs --samples or --release.", file=sys.stderr)
        for line in comparisons[name] or ():
            print(row := table_row(line), end="", flush=True)
            table += row
    if options.write:
        old = re.escape(HEADER) + r"(?:\|.*\n)*"
        write_files({PAGE: re.sub(old, lambda _: table, PAGE.read_text("utf-8")).encode()})


if __name__ == "__main__":
    main()
