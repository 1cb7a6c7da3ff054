"""What `unseen audit` and cleanlab's Datalab each find in the same files.

    python benchmarks/beside_cleanlab.py FILE[:COLUMNS] ...

COLUMNS names those of a file with no header. Datalab has its defaults, and is given the text that
the audit reads, as mean embeddings from all-MiniLM-L6-v2. It gets labels where they are classes.
"""

import argparse
import contextlib
import io

import numpy as np
import torch
from cleanlab import Datalab
from transformers import AutoModel, AutoTokenizer

import unseen
from unseen.data.examples import read_examples
from unseen.data.options import Reading
from unseen.data.reading import read_records

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BATCH, MOST_CLASSES = 16, 20
REPEATS = ("duplicates", "near_duplicates", "conflicting_labels")


def embeddings(texts):
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    found = []
    for start in range(0, len(texts), BATCH):
        batch = tokenizer(
            texts[start : start + BATCH], padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            sums = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
        found.append(torch.nn.functional.normalize(sums).numpy())
    return np.concatenate(found)


def datalab(path, columns):
    """The rows of each kind of issue, counted from 1."""
    reading = Reading(columns=columns)
    examples = read_examples(read_records(path, reading), reading)
    data, label = {"text": list(map(examples.line, range(len(examples))))}, None
    if examples.labels and len(set(examples.labels)) <= MOST_CLASSES:
        data[label := "label"] = examples.labels
    lab = Datalab(data, label_name=label, verbosity=0)
    with contextlib.redirect_stdout(io.StringIO()):
        lab.find_issues(features=embeddings(data["text"]))
    issues = lab.get_issues()
    flags = {name[3:-6]: issues[name] for name in issues if name.startswith("is_")}
    return {kind: set(np.flatnonzero(flag) + 1) for kind, flag in flags.items() if flag.any()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    for given in parser.parse_args().files:
        path, _, columns = given.partition(":")
        result = unseen.audit(path, columns=columns or None, margins="never")
        faults = (*result.faults, *result.leads)
        theirs = datalab(path, columns or None)
        ours = {
            row for each in faults if each.kind in REPEATS for rows in each.sets for row in rows
        }
        near = theirs.get("near_duplicate", set())
        print(path)
        print("  unseen:", ", ".join(f"{each.kind} {len(each.rows)}" for each in faults))
        print("  Datalab:", ", ".join(f"{kind} {len(rows)}" for kind, rows in theirs.items()))
        print(f"  alike: both {len(ours & near)}, ours alone {len(ours - near)},", end=" ")
        print(f"theirs alone {len(near - ours)}, such as", *sorted(near - ours)[:6], flush=True)


if __name__ == "__main__":
    main()
