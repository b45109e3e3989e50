"""Saving and loading of a head's fitted state: nested dataclasses as JSON, with their arrays in safetensors."""

import json
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from safetensors.numpy import load, save

from trustnet.core.errors import InputError

Json = dict[str, Any]

STATE_FILE, _ARRAYS_FILE = "state.json", "arrays.safetensors"


def save_state(state: Any, folder: Path) -> None:
    """Write the dataclass `state` into `folder`."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(array: object) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        if not isinstance(array, np.ndarray):
            raise InputError(
                f"The head's state holds a value of type {type(array).__name__}, which cannot be stored. "
                "Keep numbers and arrays in it, or give the head its own save and load."
            )
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(array)
        return {"array": name}

    (folder / STATE_FILE).write_text(json.dumps(asdict(state), default=set_aside, indent=1))
    (folder / _ARRAYS_FILE).write_bytes(save(arrays))


def load_state[State](kind: type[State], folder: Path, state: Json) -> State:
    """Rebuild a saved dataclass. Only type annotations decide what is built, so the files cannot name code to run.

    Args:
        kind: The dataclass.
        folder: The folder that holds its arrays.
        state: Its parsed JSON.
    """
    arrays = load((folder / _ARRAYS_FILE).read_bytes())

    def build(hint: Any, value: Any) -> Any:
        if get_origin(hint) is UnionType:
            return None if value is None else build(get_args(hint)[0], value)
        if get_origin(hint) is list:
            return [build(get_args(hint)[0], item) for item in value]
        if isinstance(hint, type) and is_dataclass(hint):
            hints, given = get_type_hints(hint), [entry for entry in fields(hint) if entry.name in value]
            return hint(**{entry.name: build(hints[entry.name], value[entry.name]) for entry in given})
        return arrays[value["array"]] if hint is np.ndarray else value

    return build(kind, state)
