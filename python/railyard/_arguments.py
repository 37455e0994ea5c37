"""Spells Python's values as the program's command line does. The library checks them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, SupportsFloat

File = str | os.PathLike[str]
Scalar = File | SupportsFloat
Value = Scalar | Iterable[Scalar] | Mapping[str, Any]
Input = File | Iterable[File] | Mapping[str, Any]


def _as_list(value: Any) -> list[Any]:
    is_scalar = isinstance(value, (str, bytes)) or not isinstance(value, Iterable)
    return [value] if is_scalar else list(value)


def _spell_scalar(value: Any) -> str:
    if isinstance(value, (bytes, os.PathLike)):
        return os.fsdecode(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={_spell(item)}" for name, item in value.items())
    return ",".join(map(_spell_scalar, _as_list(value)))


def _spell_axis(values: Any) -> str:
    """Text is taken as typed. In a list, a value's own commas are escaped, as --vary asks."""
    if isinstance(values, str):
        return values
    return ",".join(_spell(value).replace(",", "\\,") for value in _as_list(values))


def flag(option: str, is_given: bool) -> list[str]:
    return [option] if is_given else []


def single(option: str, value: Value | None) -> list[str]:
    return [] if value is None else [f"{option}={_spell(value)}"]


def repeated(option: str, values: Value | None) -> list[str]:
    if isinstance(values, Mapping):
        return [f"{option}={name}={_spell_axis(item)}" for name, item in values.items()]
    return [] if values is None else [f"{option}={_spell(item)}" for item in _as_list(values)]


def settings_of(inputs: Iterable[Input]) -> list[tuple[str, str]]:
    """A later dict beats an earlier one, and None leaves a setting out."""
    dicts = [one for one in inputs if isinstance(one, Mapping)]
    merged = {path: value for settings in dicts for path, value in settings.items()}
    return [(str(path), _spell(value)) for path, value in merged.items() if value is not None]


def operands_of(inputs: Iterable[Input]) -> list[str]:
    others = [one for one in inputs if not isinstance(one, Mapping) and one is not None]
    return [_spell_scalar(operand) for one in others for operand in _as_list(one)]
