"""Headless Chromium, for the tests of what people look at."""

import shutil
from contextlib import contextmanager

import pytest

DESKTOP, PHONE = 1280, 390

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_HAS_INK = """chart => {
    const canvas = chart.querySelector("canvas");
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    // Axes and grid are grey; only data has colour.
    const coloured = (red, i) => i % 4 == 0 && pixels[i + 3] && Math.abs(red - pixels[i + 2]) > 60;
    return pixels.some(coloured);
}"""


@contextmanager
def chromium():
    """A browser, or a skipped test."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_OFFLINE)


@contextmanager
def visit(browser, url, width=DESKTOP):
    """A tab that must raise no error, fetch nothing from elsewhere, and fit its width."""
    home = url.rpartition("/")[0]
    faults = []
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
        page.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked))
        page.goto(url)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") == width
    assert faults == []


def drawn_charts(page):
    """The titles of the plots in which some data can be seen."""
    return page.evaluate(
        f"""[...document.querySelectorAll(".chart:has(canvas)")]
            .filter({_HAS_INK}).map(chart => chart.ariaLabel)"""
    )
