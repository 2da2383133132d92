"""Whole pages, with their styles and scripts inside them: they fetch nothing from elsewhere."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import htpy as h
from htpy import Node
from markupsafe import Markup

from rotorwatch.files import write_atomically

_STYLES = ("uplot/uPlot.min.css", "page.css")
_SCRIPTS = ("uplot/uPlot.iife.min.js", "charts.js", "page.js")


def document(title: str, content: Node, home: str | None = None) -> str:
    """A page headed `title`. The product's name links to `home`, if there is one."""
    script = Markup(f"/* uPlot:\n{_static('uplot/LICENSE')}*/\n{_static(*_SCRIPTS)}")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline';"
        " img-src data:; connect-src 'self'; base-uri 'none'"
    )
    head = h.head[
        h.meta(charset="utf-8"),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.meta(http_equiv="Content-Security-Policy", content=policy),
        h.title[f"{title} · rotorwatch"],
        h.link(rel="icon", href="data:,"),
        h.style[Markup(_static(*_STYLES))],
    ]
    header = h.header[h.a(href=home)["rotorwatch"], h.h1[title]]
    return str(h.html(lang="en")[head, h.body[header, h.main[content], h.script[script]]])


def live(content: Node) -> Node:
    """Content that `static/page.js` keeps fetching anew, with a notice for when that fails."""
    notice = "The gateway does not answer. What is shown may be out of date."
    return [h.p("#offline", hidden=True, role="alert")[notice], h.div("#live")[content]]


def write_report(path: Path, title: str, content: Node) -> None:
    write_atomically(path, document(title, content).encode(errors="replace"))


@cache
def _static(*names: str) -> str:
    folder = files("rotorwatch.report") / "static"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
