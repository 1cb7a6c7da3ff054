"""How often the 95% intervals of `score` hold the true loss, on chains where it is known.

python benchmarks/text_coverage.py
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

import unseen
from unseen.stats.ratios import Ratio

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from loss_chains import LENGTHS, SOURCES, token_by_token_covers

RUNS = 2000
LONG_DOCUMENT = 20_000


def holds(interval, truth):
    return interval.low <= truth <= interval.high


def many_documents(source, lengths, count):
    rng = np.random.default_rng(0)
    sizes, truth = lengths((RUNS, count), rng), source.truth
    sums, squares = source.totals(sizes, rng)
    ratios = list(map(Ratio.of, sums, sizes))
    quantile = stdtrit(count - 1, 0.975)
    return (
        np.mean([holds(ratio.interval(), truth) for ratio in ratios]),
        np.mean([abs(r.value - truth) <= quantile * r.standard_error() for r in ratios]),
        token_by_token_covers(sums, squares, sizes, truth).mean(),
    )


def one_document(source):
    import polars

    frame = polars.DataFrame({"text": ["x" * LONG_DOCUMENT]})
    losses = source.token_losses(RUNS, LONG_DOCUMENT, np.random.default_rng(0))
    results = [unseen.score(lambda _, row=row: [-row], frame) for row in losses]
    return [
        np.mean([holds(getattr(result, name), source.truth) for result in results])
        for name in ("loss", "token_by_token")
    ]


def main():
    print("| chain | documents | lengths | unseen | jackknife t | token by token |")
    print("|---|---|---|---|---|---|")
    for name, source in SOURCES.items():
        for count, kind in [*product([30], LENGTHS), (100, "log-normal")]:
            shares = " | ".join(f"{s:.1%}" for s in many_documents(source, LENGTHS[kind], count))
            print(f"| {name} | {count} | {kind} | {shares} |", flush=True)
        ours, naive = one_document(source)
        print(f"| {name} | 1 | {LONG_DOCUMENT:,} | {ours:.1%} | | {naive:.1%} |", flush=True)


if __name__ == "__main__":
    main()
