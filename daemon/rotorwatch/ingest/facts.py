"""Rate, speed, unit and capture time, under the many names that files give them."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import TypeAlias

from rotorwatch.ingest.contents import split_unit
from rotorwatch.ingest.limits import RATE_RANGE, RPM_RANGE
from rotorwatch.ingest.text import to_number, to_setting

Facts: TypeAlias = Mapping[str, object]

SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-6),
    **dict.fromkeys(["ns", "nanoseconds"], 1e-9),
}
RPM_IN = {
    **dict.fromkeys(["", "rpm", "1/min", "r/min", "rev/min", "u/min"], 1.0),
    **dict.fromkeys(["hz", "rps"], 60.0),
    "rad/s": 30 / math.pi,
}
_HERTZ_IN = {"": 1.0, "hz": 1.0, "s/s": 1.0, "sps": 1.0, "samples/s": 1.0, "khz": 1e3, "ks/s": 1e3}

# Each is matched against a name in lower case, without punctuation.
_SPEED_SETTING = (
    r"(?!max|min|rated).*rpm|drehzahl"
    r"|(nicm|shaft|motor|rotation|rotational|rotating|running)?speed(hz|rps)?"
)
# A series called `normal_1500rpm` is vibration at that speed.
SPEED_NAME = rf"(?!.*\d{{3}}rpm)({_SPEED_SETTING})"
RATE_NAME = r"(fs|sr|odr|s?rate|(sample|sampling)(rate|freq|frequency))(k?hz)?"
_PERIOD_NAME = r"dt|delta[tx]|wfincrement|(sample|sampling)(interval|period)"
_UNIT_NAME = r"y?units?"
_TIME_NAME = r"(wf)?starttime|datetime|timestamp|date|start|time"

_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
    r"(?:[-_.T ]{0,3}(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?)?(?!\d)"
)


def is_named(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower())) is not None


def factor_of(name: str, unit: str | None, factors: Mapping[str, float]) -> float | None:
    """The factor for a quantity's unit, which may instead be the last word of its name.

    >>> factor_of("TimeUS", None, SECONDS_IN), factor_of("speed", "m/s", RPM_IN)
    (1e-06, None)
    """
    if unit:
        return factors.get(unit.lower())
    last_word = re.split(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z])", name)[-1]
    return factors.get(last_word.lower(), factors.get(""))


def is_frequency(axis_name: str) -> bool:
    return is_named(r"(f|freq|frequency)(k?hz)?", axis_name)


def stated_rate(facts: Facts) -> float | None:
    """The sample rate in Hz.

    >>> stated_rate({"Sample rate": "25,6 kHz"}), stated_rate({"Delta_X": 0.000977})
    (25600.0, 1024.0)
    """
    periods = _quantities(facts, _PERIOD_NAME, {"": 1.0} | SECONDS_IN, (0, 1))
    rates = [*_quantities(facts, RATE_NAME, _HERTZ_IN, RATE_RANGE), *map(rate_of_period, periods)]
    # A low "rate" is the shaft's, or is in kHz.
    return next((rate for rate in rates if rate >= RATE_RANGE[0]), None)


@lru_cache(maxsize=64)
def rate_of_period(period: float) -> float:
    """The rate behind a period in seconds that may have been rounded."""
    digits = len(f"{period:.6e}".partition("e")[0].rstrip("0")) - 1
    last_digit = 10 ** (math.floor(math.log10(period)) - digits + 1)
    # One or two digits are an exact setting; more are a rounded one.
    return nominal_rate(1 / period, last_digit / 2 / period if digits > 2 else 0)


def nominal_rate(rate: float, tolerance: float) -> float:
    """The nearest rate that an instrument would be set to, if within that share of `rate`."""
    binary = [base * 2.0 ** round(math.log2(rate / base)) for base in (1, 5)]
    nearest = min([*binary, float(f"{rate:.3g}")], key=lambda usual: abs(usual - rate))
    return nearest if abs(nearest - rate) <= tolerance * rate else float(f"{rate:.7g}")


def stated_rpm(facts: Facts) -> float | None:
    return next(_quantities(facts, _SPEED_SETTING, RPM_IN, RPM_RANGE), None)


def stated_unit(facts: Facts) -> str | None:
    units = (value for _, value, _ in _matching(facts, _UNIT_NAME) if isinstance(value, str))
    return next(units, "").strip() or None


def stated_time(facts: Facts) -> float | None:
    times = (date_in(str(value)) for _, value, _ in _matching(facts, _TIME_NAME))
    return next(filter(None, times), None)


def date_in(text: str) -> float | None:
    """Unix seconds of a date that is written year first, taken as UTC unless it names a zone.

    >>> date_in("2004.02.16.14.32.39"), date_in("pump_20040216_143239.csv"), date_in("acc_00100")
    (1076941959.0, 1076941959.0, None)
    """
    if not (match := _DATE.search(text)):
        return None
    zone = re.match(r"(?:\.\d+)?([+-]\d\d:\d\d)$", text[match.end() :])
    stamp = "{}-{}-{}T{}:{}:{}".format(*match.groups("00")) + (zone[1] if zone else "")
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _matching(facts: Facts, pattern: str) -> Iterator[tuple[str, object, str | None]]:
    for key, value in facts.items():
        name, unit = split_unit(key.rpartition("/")[2])
        if is_named(pattern, name):
            yield key, value, unit


def _quantities(
    facts: Facts, pattern: str, factors: Mapping[str, float], possible: tuple[float, float]
) -> Iterator[float]:
    for key, value, unit in _matching(facts, pattern):
        match = re.fullmatch(r"([\d.,]+(?:[eE][-+]?\d+)?)\s*(\S*)", str(value).strip())
        factor = match and factor_of(key, match[2] or unit, factors)
        if not match or not factor:
            continue
        was_typed = factor == 1 and isinstance(value, str)
        number = to_setting(match[1], key, possible) if was_typed else to_number(match[1])
        if number and math.isfinite(number):
            yield number * factor
