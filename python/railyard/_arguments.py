"""Spells Python's values as the program's command line does. The library checks them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat

from ._library import BadInput

File = str | os.PathLike[str]
Scalar = File | SupportsFloat
Value = Scalar | Iterable[Scalar] | Mapping[str, Any]
Input = File | Iterable[File] | Mapping[str, Any]


def _is_scalar(value: object) -> bool:
    return isinstance(value, (str, bytes)) or not isinstance(value, Iterable)


def _is_dict(value: object) -> bool:
    """As dict() decides, so that a row of a pandas frame counts."""
    return hasattr(value, "keys")


def _as_list(value: Any) -> list[Any]:
    return [value] if _is_scalar(value) else list(value)


def _spell(value: Any) -> str:
    if isinstance(value, (bytes, os.PathLike)):
        return os.fsdecode(value)
    if _is_scalar(value):
        return str(value).lower() if isinstance(value, bool) else str(value)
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
    if isinstance(value, bool):
        raise BadInput(f"{option} needs a value, not {value}; to leave it out, give None")
    return [] if value is None else [f"{option}={_spell(value)}"]


def repeated(option: str, values: Value | None) -> list[str]:
    items = _pairs(values) if _is_dict(values) else _as_list(values)
    return [argument for item in items for argument in single(option, item)]


def settings_of(inputs: Sequence[Any]) -> list[tuple[str, str | None]]:
    """All, in order, since the library knows which paths set the same thing."""
    return [(str(path), None if value is None else _spell(value))
            for one in inputs if _is_dict(one) for path, value in one.items()]


def operands_of(inputs: Sequence[Any]) -> list[str]:
    return [_spell(operand) for one in inputs if one is not None and not _is_dict(one)
            for operand in _as_list(one)]
