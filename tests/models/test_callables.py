import sys

import pytest

from unseen.errors import InputError
from unseen.models.callables import import_callable, names_callable


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_what_names_a_function(tmp_path):
    (tmp_path / "run:best").mkdir()
    assert all(map(names_callable, ["m:f", "a.b:model.predict", "dir/my-model.py:f"]))
    assert not any(map(names_callable, ["gpt2", "org/model", r"C:\models", "run:best", "m:7b"]))


def test_the_working_directory_decides_which_module_is_meant(tmp_path, monkeypatch):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "my_model.py").write_text(f"def f(): return {folder!r}")
        monkeypatch.chdir(tmp_path / folder)
        assert import_callable("my_model:f")() == folder
    assert import_callable("../one/my_model.py:f")() == "one"
    assert import_callable("os.path:sep.join")(["a"]) == "a"


@pytest.mark.parametrize(
    ("source", "reference", "message"),
    [
        ("", "absent_model:f", "no module 'absent_model'"),
        ("", "absent.py:f", "no module 'absent'"),
        ("", "broken", "Write it as module:function"),
        ("def answer(): ...", "broken:f", "has no 'f'.*: answer"),
        ("f = 3", "broken:f", "is a int"),
        ("\nimport absent_library", "broken:f", r"absent_library' \(broken.py, line 2\)"),
        ("def f(:", "broken:f", "SyntaxError.*line 1"),
        ("raise SystemExit(0)", "broken:f", "SystemExit"),
    ],
)
def test_errors_name_the_cause(tmp_path, source, reference, message):
    (tmp_path / "broken.py").write_text(source)
    with pytest.raises(InputError, match=message):
        import_callable(reference)
