"""The coverage of a probe's interval, and the false alarms and power of its tests of symbols."""

import argparse
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import probe_cases as cases
from samples import frame

TEMPLATE_COUNTS = (2, 8, 32, 200)


def coverage(runs):
    print("Coverage by templates (by rows), the lower of equal and unequal sizes:", TEMPLATE_COUNTS)
    for law in cases.TEMPLATE_RATES:
        pairs = (
            [cases.coverage(law, count, runs, unequal) for unequal in (False, True)]
            for count in TEMPLATE_COUNTS
        )
        cells = (f"{min(a[0], b[0]):.1%} ({min(a[1], b[1]):.0%})" for a, b in pairs)
        print(f"  {law:16}", *cells, sep="  ")


def false_alarms(runs):
    print("Probes that name a symbol wrongly, and that find a dependence on names:")
    for case in cases.NO_OTHER_DRIVER:
        results = [cases.null_probe(case, seed) for seed in range(runs)]
        wrong = sum(cases.raises_false_alarm(result, case) for result in results)
        depends = sum(result.depends_on_names for result in results)
        print(f"  {case:54} {wrong / runs:6.1%} {depends / runs:7.1%}", flush=True)


def power(runs):
    print("Probes of 120 rows, with the default copies, that name the one special symbol:")
    for uses in (1, 2, 3, 0):
        named = 0
        for seed in range(runs):
            texts = cases.rows(seed=seed)["text"].to_list()
            for row in random.Random(seed).sample(range(len(texts)), uses):
                texts[row] = "Special " + texts[row].partition(" ")[2]
            name = "Special" if uses else "Priya"
            data = frame(texts, list(map(cases.blind, texts)))
            result = cases.probe(data, cases.keyed(name), seed=seed)
            named += name in [driver.symbol for driver in result.drivers]
        print(f"  {f'in {uses} row(s)' if uses else 'a replacement':16} {named / runs:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intervals", type=int, default=2000)
    parser.add_argument("--probes", type=int, default=200)
    options = parser.parse_args()
    coverage(options.intervals)
    false_alarms(options.probes)
    power(options.probes // 10)
