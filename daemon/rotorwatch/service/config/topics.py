"""Topic patterns such as `vibration/{sensor}`, and the names that they yield."""

import re
from collections.abc import Iterable
from typing import Generic, TypeVar

from rotorwatch.errors import InputError

T = TypeVar("T")

MAX_NAME_LENGTH = 200

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")


def check_name(name: str) -> str:
    """A name becomes one level of the topics that rotorwatch publishes."""
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable() or set(name) & set("/+#"):
        raise InputError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot be a name: it takes 1 to {MAX_NAME_LENGTH}"
            " printable characters other than /, + and #"
        )
    return name


def check_pattern(pattern: str) -> str:
    names = placeholders(pattern)
    if pattern.startswith("$share/"):
        raise InputError("a shared subscription would scatter each signal: divide the sensors")
    if "#" in pattern:
        raise InputError("# would mix several sensors: write {sensor} for the level that names one")
    if any("+" in level and level != "+" for level in pattern.split("/")):
        raise InputError("+ must be a whole level of the topic")
    if not pattern or pattern != pattern.strip():
        raise InputError("a topic must not be empty, or begin or end with a space")
    if set(_PLACEHOLDER.sub("", pattern)) & set("{}") or len(set(names)) < len(names):
        raise InputError("each placeholder is one word in braces, used once, such as {sensor}")
    if any(len(placeholders(level)) > 1 for level in pattern.split("/")):
        raise InputError("a level of the topic can hold only one placeholder")
    return pattern


def placeholders(pattern: str) -> list[str]:
    return _PLACEHOLDER.findall(pattern)


def fill(template: str, values: dict[str, str]) -> str:
    """Put values in for the placeholders that they name, and leave the others."""
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)


def unfill(template: str, text: str) -> dict[str, str] | None:
    """The values with which `fill` would give `text`, or None if there are none."""
    literals = _PLACEHOLDER.split(template)[::2]
    found = re.fullmatch("(.*)".join(map(re.escape, literals)), text, re.DOTALL)
    return found and dict(zip(placeholders(template), found.groups(), strict=True))


def match(pattern: str, topic: str) -> dict[str, str] | None:
    """The value of each placeholder, or None if the topic does not fit.

    >>> match("plant/+/vib-{sensor}", "plant/east/vib-7")
    {'sensor': '7'}
    """
    levels, wanted = topic.split("/"), pattern.split("/")
    if len(levels) != len(wanted):
        return None
    values: dict[str, str] = {}
    for level, form in zip(levels, wanted, strict=True):
        if "{" in form:
            if (found := unfill(form, level)) is None:
                return None
            values |= found
        elif form not in ("+", level):
            return None
    return values


def to_filter(pattern: str) -> str:
    """The MQTT subscription that receives a pattern's topics."""
    return "/".join("+" if "{" in level else level for level in pattern.split("/"))


def overlap(first: str, second: str) -> bool:
    """Whether some topic fits both patterns' subscriptions."""
    ones, others = to_filter(first).split("/"), to_filter(second).split("/")
    pairs = zip(ones, others, strict=False)
    return len(ones) == len(others) and all(a == b or "+" in (a, b) for a, b in pairs)


def subscriptions(patterns: Iterable[str]) -> list[str]:
    """Filters for all the patterns. None covers another, as a broker would then deliver twice."""
    filters = list(dict.fromkeys(map(to_filter, patterns)))
    wide = [wider for wider in filters if "+" in wider]
    return [
        own
        for own in filters
        if not any(wider != own and match(wider, own) is not None for wider in wide)
    ]


def shape(pattern: str) -> str:
    """Equal for patterns that fit the same topics."""
    return _PLACEHOLDER.sub("+", pattern)


class PatternTable(Generic[T]):
    """Items filed under patterns, of which thousands may be plain text."""

    def __init__(self, pairs: Iterable[tuple[str, T]]) -> None:
        self._plain: dict[str, list[T]] = {}
        self._patterns: list[tuple[str, T]] = []
        for pattern, item in pairs:
            if "+" in shape(pattern):
                self._patterns.append((pattern, item))
            else:
                self._plain.setdefault(pattern, []).append(item)
        self._patterns.sort(key=lambda pair: vagueness(pair[0]))

    def matches(self, text: str) -> list[tuple[T, dict[str, str]]]:
        """Each item whose pattern fits, with the placeholders' values; the most specific first."""
        found = ((item, match(pattern, text)) for pattern, item in self._patterns)
        plain: list[tuple[T, dict[str, str]]] = [(item, {}) for item in self._plain.get(text, [])]
        return plain + [(item, values) for item, values in found if values is not None]


def vagueness(pattern: str) -> tuple[int, int]:
    return shape(pattern).count("+"), -len(shape(pattern))
