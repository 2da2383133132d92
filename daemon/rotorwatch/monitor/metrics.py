"""The flat metrics message: one level of fields, with units in their names."""

import re
from functools import lru_cache

from rotorwatch.monitor.changes import axis_name
from rotorwatch.monitor.indicators import (
    KURTOSIS,
    LINE,
    MMPE,
    MODEL,
    ORDER_BAND,
    VELOCITY,
    Indicator,
)
from rotorwatch.monitor.judge import Judgement
from rotorwatch.monitor.limits import iso_zone
from rotorwatch.monitor.lines import DB_PER_NEPER
from rotorwatch.monitor.messages import SEVERITIES, State
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.monitor.velocity import refined_rpm


def metric_fields(
    state: State, judgement: Judgement | None, settings: MonitorSettings
) -> dict[str, float | str]:
    """Without a judgement, as during a stop, only the state. What is unknown is left out."""
    fields: dict[str, float | str | None] = {
        "sensor": state.sensor,
        "machine": state.machine,
        "point": state.point,
        "time": state.time,
        "state": state.state,
        "fault": state.fault,
        "severity_level": 1 + SEVERITIES.index(state.severity) if state.severity else 0,
    }
    if judgement:
        fields["health_percent"] = judgement.health
        fields |= _measurements(judgement, settings)
    return {name: value for name, value in fields.items() if value is not None}


def _measurements(judgement: Judgement, settings: MonitorSettings) -> dict[str, float | str | None]:
    context, levels, values = judgement.reading
    in_g = context.unit == "g"
    numbers = {
        "speed_rpm": refined_rpm(context),
        "acceleration_rms_g" if in_g else "acceleration_rms_raw": levels.rms,
        "velocity_rms_mm_s": levels.velocity_mm_s,
        "kurtosis": levels.kurtosis,
        "mmpe": float(values[levels.layout.where[MMPE]].mean()),
    }
    for indicator, value in zip(levels.layout.indicators, values.tolist(), strict=True):
        if indicator.seconds > context.duration or indicator.turns > context.turns:
            continue
        if indicator.family is LINE:
            numbers[_field_name(indicator, settings, "line_db")] = value * DB_PER_NEPER
        elif indicator.family is KURTOSIS:
            numbers[_field_name(indicator, settings, "ratio")] = 10 ** (value / 10)
        elif indicator.family is not MMPE and indicator.family is not MODEL:
            unit = (
                "raw" if not in_g else "mm_s" if indicator.family in (VELOCITY, ORDER_BAND) else "g"
            )
            numbers[_field_name(indicator, settings, unit)] = 10 ** (value / 20)
    fields: dict[str, float | str | None] = {
        name: value and float(f"{value:.5g}") for name, value in numbers.items()
    }
    if settings.iso_class and levels.velocity_mm_s is not None:
        fields["iso_zone"] = iso_zone(levels.velocity_mm_s, settings.iso_class)
    return fields


def _field_name(indicator: Indicator, settings: MonitorSettings, unit: str) -> str:
    axis = None if indicator.channel is None else axis_name(settings.axes, indicator.channel)
    return _joined(axis, indicator.part, indicator.name, unit)


@lru_cache(maxsize=4096)
def _joined(*words: str | None) -> str:
    return re.sub(r"\W+", "_", "_".join(filter(None, words)).lower())
