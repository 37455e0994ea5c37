"""Spells Python's values as the program's command line does. The library checks them."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsFloat

from ._library import BadInput
from ._result import Result

File = str | os.PathLike[str]
Scalar = File | SupportsFloat
Value = Scalar | Iterable[Scalar] | Mapping[str, Any]
Input = File | Iterable[File | Result] | Mapping[str, Any]


def _is_scalar(value: object) -> bool:
    return (isinstance(value, (str, bytes)) or not isinstance(value, Iterable)
            or getattr(value, "ndim", None) == 0)


def _is_dict(value: Any) -> bool:
    """A row of a pandas frame counts, since it has names for keys. A column has numbers."""
    return isinstance(value, Mapping) or (
        hasattr(value, "keys") and all(isinstance(key, str) for key in value.keys()))


def _is_truth(value: object) -> bool:
    return isinstance(value, bool) or (_is_scalar(value) and getattr(value, "dtype", None) == bool)


def _is_settings(value: object) -> bool:
    return _is_dict(value) and not isinstance(value, Result)


def _as_list(value: Any) -> list[Any]:
    return [value] if _is_scalar(value) or _is_dict(value) else list(value)


def _spell(value: Any) -> str:
    if isinstance(value, (bytes, os.PathLike)):
        return os.fsdecode(value)
    if _is_scalar(value):
        return str(value).lower() if _is_truth(value) else str(value)
    return ",".join(_pairs(value) if _is_dict(value) else map(_spell, value))


def _pairs(items: Any) -> list[str]:
    """NAME=VALUE for each. In a list of values, their own commas are escaped, as --vary asks."""
    return [
        f"{name}=" + (_spell(value) if _is_scalar(value) else
                      ",".join(_spell(one).replace(",", "\\,") for one in value))
        for name, value in items.items() if value is not None]


def flag(option: str, is_given: bool) -> list[str]:
    return [option] if is_given else []


def single(option: str, value: Value | None) -> list[str]:
    # Spelt out, trace=False would write a file named "false".
    if _is_truth(value):
        raise BadInput(f"{option} needs a value, not {value}; to leave it out, give None")
    return [] if value is None else [f"{option}={_spell(value)}"]


def repeated(option: str, values: Value | None) -> list[str]:
    items = _pairs(values) if _is_dict(values) else _as_list(values)
    return [argument for item in items for argument in single(option, item)]


def settings_of(inputs: Sequence[Any]) -> list[tuple[str, str | None]]:
    """All, in order, since the library knows which paths set the same thing."""
    return [(str(path), None if value is None else _spell(value))
            for one in inputs if _is_settings(one) for path, value in one.items()]


def _operand(value: Any, spare_file: Path) -> str:
    if _is_settings(value):
        raise BadInput("a list holds operands, not dicts; give each dict of settings as an "
                       "argument of its own, and use vary for several jobs")
    if isinstance(value, Result):
        spare_file.write_text(json.dumps(value), encoding="utf-8")
        value = spare_file
    return _spell(value)


def operands_of(inputs: Sequence[Any], folder: str) -> list[str]:
    """A Result stands for a file of its JSON, which is written in `folder`."""
    operands = [operand for one in inputs if one is not None and not _is_settings(one)
                for operand in _as_list(one)]
    return [_operand(operand, Path(folder, f"result{index}.json"))
            for index, operand in enumerate(operands)]
