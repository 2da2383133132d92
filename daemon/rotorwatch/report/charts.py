"""Plots. Each carries its data in an attribute, and `static/charts.js` draws it with uPlot."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import htpy as h
import msgspec
import numpy as np
from htpy import Element
from msgspec import Struct
from numpy.typing import ArrayLike

from rotorwatch.arrays import Floats
from rotorwatch.report.blocks import figure

MAX_POINTS = 4000

Style: TypeAlias = Literal["signal", "baseline", "limit", "outer_race", "inner_race", "ball"]


class Line(Struct, frozen=True):
    name: str
    x: Floats
    y: Floats
    style: Style = "signal"


class Mark(Struct, frozen=True):
    """Upright lines at each of `at`, in the colour of `tone`: a kind of fault, or a state."""

    name: str
    at: Sequence[float]
    tone: str


def line_chart(
    title: str,
    lines: Sequence[Line],
    *,
    x_label: str | None,
    y_label: str,
    marks: Sequence[Mark] = (),
    from_zero: bool = True,
    least_top: float = 0.0,
    note: str = "",
) -> Element:
    """Later lines are drawn over earlier ones. With no `x_label`, x is in Unix seconds.

    An axis that starts from zero reaches `least_top` or more, so that mere noise looks small.
    """
    chart = {
        "kind": "lines",
        "lines": [_encoded(line) for line in lines],
        "marks": marks,
        "xLabel": x_label,
        "yLabel": y_label,
        "fromZero": from_zero,
        "leastTop": least_top,
    }
    return figure(title, _canvas(title, chart), note)


def scatter(
    title: str,
    points: ArrayLike,
    groups: Iterable[str],
    hollow: Iterable[bool],
    hollow_means: str = "target",
) -> Element:
    """Points of shape (n, 2), coloured by the name of their group."""
    x, y = np.asarray(points, float).T
    names, numbers = np.unique(list(groups), return_inverse=True)
    chart = {
        "kind": "scatter",
        "groups": names.tolist(),
        "points": sorted(
            zip(_rounded(x), _rounded(y), numbers.tolist(), map(bool, hollow), strict=True)
        ),
    }
    return figure(title, _canvas(title, chart), f"Hollow points are the {hollow_means}.")


def thinned(x: Floats, y: Floats, limit: int = MAX_POINTS) -> tuple[Floats, Floats]:
    """At most `limit` points, among them the lowest and the highest of each stretch.

    >>> thinned(np.arange(8.0), np.array([0.0, 9, 1, 1, 2, -7, 3, 2]), limit=4)[1].tolist()
    [0.0, 9.0, -7.0, 3.0]
    """
    if len(y) <= limit:
        return x, y
    width = -(-len(y) // (limit // 2))
    stretches = np.pad(y, (0, -len(y) % width), mode="edge").reshape(-1, width)
    starts = np.arange(len(stretches)) * width
    kept = np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))
    return x[kept], y[kept]


def _encoded(line: Line) -> dict[str, object]:
    order = np.argsort(line.x, kind="stable")
    x, y = thinned(line.x[order], line.y[order])
    x_values = np.round(x.astype(float), 6).tolist()
    return {"name": line.name, "style": line.style, "x": x_values, "y": _rounded(y)}


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]


def _canvas(title: str, chart: object) -> Element:
    data = msgspec.json.encode(chart).decode()
    return h.div(".chart", data_chart=data, role="img", aria_label=title)
