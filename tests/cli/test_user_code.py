import json
import subprocess
import sys

import pytest

NOISY = """
import os

def _speak():
    print("from Python")
    os.write(1, b"from a library")

def answer(texts):
    _speak()
    return ["yes"] * len(texts)

def losses(texts):
    _speak()
    return [[-1.0] * len(text) for text in texts]
"""


@pytest.mark.parametrize(
    "command", ["probe data.csv --symbols Ann --model noisy:answer", "score noisy:losses data.csv"]
)
def test_what_a_function_prints_stays_out_of_the_json(command, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    (tmp_path / "data.csv").write_text("text,label\nAnn won,yes\nAnn lost,no\n")
    arguments = [sys.executable, "-m", "unseen", *command.split(), "--json"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["schema"] == 1
    assert "from Python" in done.stderr
    assert "from a library" in done.stderr
