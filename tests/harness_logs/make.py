"""Writes the logs in this folder. Run it with a Python that has lm_eval[hf]; these are 0.4.13's.

It runs gpt2 and distilgpt2 on four small tasks, one for each of the harness's kinds of request.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = {"gpt2": "openai-community/gpt2", "distilgpt2": "distilbert/distilgpt2"}
PLACES = """France:Paris Italy:Rome Spain:Madrid Japan:Tokyo Egypt:Cairo Peru:Lima Greece:Athens
Poland:Warsaw Kenya:Nairobi Cuba:Havana Norway:Oslo Austria:Vienna"""
CAPITALS = [place.split(":") for place in PLACES.split()]
ROWS = [
    {
        "ask": f"Berlin is in Germany. The capital of {country} is",
        "city": f" {city}",
        "choices": [city, CAPITALS[index - 1][1]][:: (-1) ** index],
        "gold": index % 2,
        "text": f"We left {city} at dawn, and crossed {country} by train"
        + ", slowly" * (index % 4),
        "group": index // 2,
    }
    for index, (country, city) in enumerate(CAPITALS)
]


def first_match(name, pattern):
    steps = [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]
    return {"name": name, "filter": steps}


TASKS = {
    "rolling": {
        "output_type": "loglikelihood_rolling",
        "doc_to_text": "",
        "doc_to_target": "text",
        "metrics": ["word_perplexity", "byte_perplexity", "bits_per_byte"],
    },
    "choice": {
        "output_type": "multiple_choice",
        "doc_to_choice": "choices",
        "doc_to_target": "gold",
        "metrics": ["acc", "acc_norm", "brier_score"],
    },
    "cloze": {"output_type": "loglikelihood", "metrics": ["perplexity", "acc"]},
    "generate": {
        "output_type": "generate_until",
        "doc_to_target": "{{choices[gold]}}",
        "generation_kwargs": {"until": ["."], "max_gen_toks": 4},
        "filter_list": [first_match("word", r"(\w+)"), first_match("name", r"([A-Z]\w+)")],
        "metrics": ["exact_match"],
    },
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "rows.json").write_text(json.dumps(ROWS))
        for name, task in TASKS.items():
            shared = {
                "task": name,
                "dataset_path": "json",
                "dataset_kwargs": {"data_files": {"test": str(folder / "rows.json")}},
                "test_split": "test",
                "doc_to_text": "ask",
                "doc_to_target": "city",
                "metric_list": [{"metric": metric} for metric in task.pop("metrics")],
            }
            (folder / f"{name}.yaml").write_text(json.dumps(shared | task))
        for short, model in MODELS.items():
            command = [sys.executable, "-m", "lm_eval", "--model_args", f"pretrained={model}"]
            command += ["--device", "cpu", "--include_path", scratch, "--tasks", ",".join(TASKS)]
            command += ["--log_samples", "--output_path", str(folder / short)]
            subprocess.run(command, check=True, env=os.environ | {"HF_DATASETS_OFFLINE": "1"})
            for name in TASKS:
                [log] = (folder / short).rglob(f"samples_{name}_*.jsonl")
                shutil.copy(log, Path(__file__).parent / f"{name}_{short}.jsonl")
            [results] = (folder / short).rglob("results_*.json")
            figures = json.dumps(json.loads(results.read_text())["results"])
            (Path(__file__).parent / f"figures_{short}.json").write_text(figures + "\n")
