"""Turns TOML tables into structs, and collects every problem where msgspec stops at the first.

A struct's annotations are its schema. Besides msgspec's constraints, `Annotated` may carry
functions that check and tidy a value, raising `InputError`. A struct may have a method
`problems()` for keys that are each in order but not together.
"""

import math
import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from rotorwatch.errors import InputError

S = TypeVar("S", bound=msgspec.Struct)

# Marks a struct whose keys are written directly in the table that holds it.
INLINE = "inline"

_IN_TOML = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


class Checker:
    """Converts tables, keeping what is wrong with them in `problems`."""

    def __init__(self, root: type[msgspec.Struct], to_path: Callable[[str, str], Path]) -> None:
        """`root` describes the whole file. `to_path` is given a path's place and its text."""
        self.problems: list[str] = []
        self._root = root
        self._to_path = to_path

    def report(self, place: str, problem: str) -> None:
        self.problems.append(f"{place}: {problem}" if place else problem)

    def struct(self, table: object, kind: type[S], place: str) -> S | None:
        """The struct, or None if anything in it is wrong."""
        if not isinstance(table, dict):
            self.report(place, "expected a table")
            return None
        before = len(self.problems)
        values = self.values(table, kind, place)
        if len(self.problems) > before:
            return None
        struct = kind(**values)
        for problem in getattr(struct, "problems", list)():
            self.report(place, problem)
        return struct if len(self.problems) == before else None

    def values(self, table: dict[str, Any], kind: type[S], place: str) -> dict[str, Any]:
        """Each known key's value, or None in place of whatever is wrong."""
        fields, table = dict(_fields(kind)), dict(table)
        values: dict[str, Any] = {}
        inner_keys: list[str] = []
        for name, field in _fields(kind).items():
            if INLINE in get_args(field.type):
                inner = get_args(fields.pop(name).type)[0]
                inner_keys += _fields(inner)
                own = {key: table.pop(key) for key in _fields(inner) if key in table}
                values[name] = self.struct(own, inner, place)
        for key, value in table.items():
            if key in fields:
                values[key] = self._value(value, fields[key].type, _within(place, key))
            else:
                self.report(_within(place, key), self._stray(key, [*fields, *inner_keys]))
        for name, field in fields.items():
            if field.required and name not in table:
                self.report(_within(place, name), "missing")
        return values

    def _stray(self, key: str, choices: list[str]) -> str:
        if key in _fields(self._root) and not get_close_matches(key, choices, 1, 0.8):
            return "it belongs at the top of the file, before any [table]"
        return unknown("key", key, choices)

    def _value(self, value: Any, kind: Any, place: str) -> Any:
        kind = _matching_option(kind, value)
        origin, arguments = get_origin(kind), get_args(kind)
        if _is_struct(kind):
            return self.struct(value, kind, place)
        if origin is dict and isinstance(value, dict):
            named = [key for key in value if self._value(key, arguments[0], place)]
            return {
                key: self._value(value[key], arguments[1], _within(place, key)) for key in named
            }
        if origin is tuple and arguments[-1] is ...:
            # One item may stand for a list of one.
            items = enumerate(value if isinstance(value, list) else [value], 1)
            return tuple(self._value(item, arguments[0], f"{place} #{n}") for n, item in items)
        try:
            return self._to_path(place, _plain(value, str)) if kind is Path else _plain(value, kind)
        except InputError as error:
            self.report(place, str(error))
            return None


def unknown(what: str, name: str, choices: Collection[str]) -> str:
    """Says that a name is unknown, and what was probably meant."""
    if meant := get_close_matches(name.lower(), choices, 1):
        return f"unknown {what}; did you mean {meant[0]}?"
    return f"unknown {what}; choose from {', '.join(choices)}" if choices else f"unknown {what}"


@cache
def _fields(kind: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(kind)}


def _is_struct(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _within(place: str, key: str) -> str:
    key = key if re.fullmatch(r"[\w-]+", key) else repr(key)
    if not place:
        return key
    return f"{place}, {key}" if re.search(r"#\d+$", place) else f"{place}.{key}"


def _matching_option(kind: Any, value: object) -> Any:
    """Of `A | B | None`, the one that has the value's shape, or else the first."""
    if get_origin(kind) not in (Union, UnionType):
        return kind
    options = [option for option in get_args(kind) if option is not NoneType]
    for option in options:
        is_table = _is_struct(option) or get_origin(option) is dict
        is_list = get_origin(option) is tuple
        if (is_table, is_list) == (isinstance(value, dict), isinstance(value, list)):
            return option
    return options[0]


def _plain(value: Any, kind: Any) -> Any:
    if get_origin(kind) is Literal:
        if (choice := str(value).strip().lower()) not in get_args(kind):
            raise InputError(f"{value!r} is not one of {', '.join(get_args(kind))}")
        return choice
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{value} is not a usable number")
    if isinstance(value, str) and not value.isprintable():
        raise InputError(f"{value!r} holds a control character; in a path, write / for \\")
    try:
        value = msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        expected = re.sub(r", got `.*", "", str(error)).replace("Expected", "expected")
        expected = re.sub(r"`([^`]*)`", _in_toml_words, expected)
        raise InputError(f"{expected}, not {value!r}") from None
    for check in get_args(kind)[1:] if get_origin(kind) is Annotated else ():
        value = check(value) if callable(check) else value
    return value


def _in_toml_words(types: re.Match[str]) -> str:
    return " or ".join(_IN_TOML.get(name, name) for name in types[1].split(" | "))
