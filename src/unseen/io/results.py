"""The base of every command's result."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

SCHEMA = 1
# The metadata of a field that is for Python callers and stays out of the JSON.
PYTHON_ONLY = {"json": False}


class Result:
    """A frozen dataclass whose fields are the JSON object of its command."""

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints: plain values, with None for any that is not finite."""
        return {"schema": SCHEMA, **_plain(self)}


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        shown = (field.name for field in fields(value) if field.metadata.get("json", True))
        return {name: _plain(getattr(value, name)) for name in shown}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return list(value if set(map(type, value)) <= {int, str} else map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
