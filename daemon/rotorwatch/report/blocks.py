"""The parts of a page that need no script. htpy escapes every string, so text stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

import htpy as h
import numpy as np
from htpy import Element, Node
from numpy.typing import ArrayLike

_FIGURE = re.compile(r"[-+±]?\.?\d[\d.,]*( ?(%|±.*|\(.*|Hz|dB|g|s|mm/s|rpm))?|[-–—]?")  # noqa: RUF001 (dashes mark empty cells)


def section(title: str, *content: Node) -> Element:
    return h.section[h.h2[title], content]


def details(summary: str, *content: Node) -> Element:
    """Content that stays folded away until it is asked for."""
    return h.details[h.summary[summary], content]


def grid(*figures: Node) -> Element:
    """As many columns as fit the screen."""
    return h.div(".grid")[figures]


def figure(title: str, content: Node, note: str = "") -> Element:
    return h.figure[h.figcaption[title], content, note and h.p(".note")[note]]


def paragraph(text: str) -> Element:
    return h.p[text]


def facts(values: Mapping[str, Node]) -> Element:
    """Named values side by side. Empty ones are left out."""
    return h.dl(".facts")[[h.div[h.dt[name], h.dd[text]] for name, text in values.items() if text]]


def badge(text: str, tone: str) -> Element:
    """A word in the colour of `tone`, which is a sensor state such as "alarm"."""
    return h.span(".badge", data_tone=tone)[text]


def verdict(headline: str, tone: str, sentences: Iterable[Node]) -> Element:
    """The conclusion that a page leads with, and its reasons."""
    return h.div(".verdict", data_tone=tone)[h.h2[headline], [h.p[one] for one in sentences]]


def moment(unix_seconds: float) -> Element:
    """A time in UTC, which a live page turns into the viewer's zone."""
    when = datetime.fromtimestamp(unix_seconds, UTC)
    return h.time(datetime=when.isoformat(timespec="seconds"))[f"{when:%Y-%m-%d %H:%M:%S} UTC"]


def table(header: Sequence[str], rows: Iterable[Sequence[Node]]) -> Element:
    """Columns that hold only figures are aligned on the right."""
    rows = list(rows)
    styles = [
        {"figures": all(_is_figure(row[column]) for row in rows)} for column in range(len(header))
    ]

    def cells(tag: Element, row: Sequence[Node]) -> Element:
        return h.tr[[tag(class_=style)[cell] for style, cell in zip(styles, row, strict=True)]]

    return h.div(".scroll")[
        h.table[h.thead[cells(h.th, header)], h.tbody[[cells(h.td, row) for row in rows]]]
    ]


def bar(share: float) -> Element:
    return h.span(".bar")[h.span(style=f"width:{share:.1%}")]


def bars(title: str, shares: Mapping[str, float], note: str = "") -> Element:
    """One labelled bar for each share, from 0 to 1."""
    rows = [[h.span[name], bar(share), h.span[f"{share:.1%}"]] for name, share in shares.items()]
    return figure(title, h.div(".bars")[rows], note)


def confusion_matrix(title: str, classes: Sequence[str], counts: ArrayLike) -> Element:
    """`counts[true, predicted]`, each cell shaded by its share of the row."""

    def cell(count: int, total: int, right: bool) -> Element:
        # The root keeps a handful of errors visible beside thousands of right answers.
        shade = f"--shade:{(count / max(total, 1)) ** 0.4:.2f}"
        return h.td(class_={"wrong": not right}, style=shade)[f"{count:g}" if count else ""]

    numbers = range(1, len(classes) + 1)
    rows = [
        h.tr[
            h.th[f"{name} ", h.b[true]],
            [cell(count, sum(row), true == n) for n, count in zip(numbers, row, strict=True)],
        ]
        for true, name, row in zip(numbers, classes, np.asarray(counts).tolist(), strict=True)
    ]
    head = h.tr[h.th, [h.th[h.b[number]] for number in numbers]]
    matrix = h.div(".scroll")[h.table(".matrix")[h.thead[head], h.tbody[rows]]]
    return figure(title, matrix, "Rows are true classes; columns are predicted ones.")


def _is_figure(cell: Node) -> bool:
    return isinstance(cell, int) or (isinstance(cell, str) and bool(_FIGURE.fullmatch(cell)))
