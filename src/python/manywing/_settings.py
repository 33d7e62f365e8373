"""Settings from Python, as the entries that `--set` takes."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np


def _toml(key: str, value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_toml(key, item) for item in value) + "]"
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str | int | float):
        raise ValueError(f"The setting {key} is {value!r}, but must be a number, a text, True, False or a list.")
    return json.dumps(value, ensure_ascii=False)


def overrides(settings: Mapping[str, Any], table: str = "") -> Iterator[str]:
    """Keys are dotted, as in "finetune.epochs", or lead to further dicts."""
    if not isinstance(settings, Mapping):
        raise ValueError(f'settings must be a dict, such as {{"finetune.epochs": 10}}, but is {settings!r}.')
    for name, value in settings.items():
        is_name = table in ("views.", "tasks.") and isinstance(value, Mapping)
        key = table + (_toml(table, name) if is_name else str(name))
        if isinstance(value, Mapping):
            yield from overrides(value, key + ".")
        else:
            yield f"{key}={_toml(key, value)}"
