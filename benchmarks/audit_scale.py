"""Audit large files, each beside the cost of only scanning it in the same run.

python benchmarks/audit_scale.py [--rows N] [--templates N] [--samples FOLDER]
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measure import run_python

SCAN = """
import csv, re, sys
pattern = re.compile(sys.argv[2])
for row in csv.reader(open(sys.argv[1])):
    pattern.findall(row[0])
"""
PUBLIC_SAMPLES = {
    "web_of_lies.json": r"\b(?!Question\b|Does\b)[A-Z][a-z]+\b",
    "babi_qa4_train.csv": r"\b(?:office|kitchen|garden|hallway|bedroom|bathroom)\b",
    "winogender.tsv": r"\b(?:he|she|they|him|her|them|his|their)\b",
}


def same_different(rows, alphabet):
    draw = random.Random(0)
    for _ in range(rows):
        first, second = draw.sample(range(alphabet), 2)
        same = draw.random() < 0.5
        yield f"s{first} s{second} s{first if same else second},{'same' if same else 'different'}"


def long_templates(count, tokens=100, slots=4, rows_each=5):
    draw = random.Random(0)
    for _ in range(count):
        words = [f"w{draw.randrange(500)}" for _ in range(tokens)]
        for slot, place in enumerate(draw.sample(range(tokens), slots)):
            words[place] = f"s{{{slot}}}"
        template = f"{' '.join(words)},{draw.choice('AB')}"
        for _ in range(rows_each):
            yield template.format(*draw.sample(range(1000), slots))


def report(name, path, symbols):
    audit = run_python("-m", "unseen", "audit", str(path), "--symbols", symbols, "--json")
    scan = run_python("-c", SCAN, str(path), symbols) if path.suffix == ".csv" else None
    ratio = f"{audit.seconds / scan.seconds:.1f}×" if scan and scan.seconds > 0.5 else "–"
    result = json.loads(audit.output)
    print(
        f"| {name} | {result['rows']:,} | {len(result['templates']):,} | {audit.seconds:.1f} s "
        f"| {audit.megabytes:,.0f} MB | {ratio} | {result['verdict']['status']} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--templates", type=int, default=2000)
    parser.add_argument("--samples", type=Path, help="a folder with the public data sets")
    options = parser.parse_args()
    cases = {
        "same/different, as many symbols as rows": same_different(options.rows, options.rows),
        "same/different, 6 symbols": same_different(options.rows, 6),
        "100 tokens and 4 slots a template": long_templates(options.templates),
    }
    print("| data | rows | templates | time | peak memory | against a scan | verdict |")
    print("|---|--:|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for name, lines in cases.items():
            with path.open("w") as file:
                file.write("text,label\n")
                file.writelines(f"{line}\n" for line in lines)
            report(name, path, r"s\d+")
    if options.samples:
        for name, symbols in PUBLIC_SAMPLES.items():
            report(name, options.samples / name, symbols)


if __name__ == "__main__":
    main()
