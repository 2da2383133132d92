import html
import json

import numpy as np
import pytest

from rotorwatch.report import blocks
from rotorwatch.report.charts import Line, Mark, line_chart, scatter, thinned
from rotorwatch.report.document import write_report
from rotorwatch.report.signal_plots import SignalPlots
from rotorwatch.signals.kinematics import single_shaft
from rotorwatch.signals.window import Context
from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.browser import PHONE, chromium, drawn_charts, visit

MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp;"


def data_of(figure):
    quoted = str(figure).partition('data-chart="')[2].partition('"')[0]
    return json.loads(html.unescape(quoted))


def context_of(rpm, *faults):
    frame = Simulator().frame(2, rpm, faults)
    return Context(frame.samples, 12_000, rpm=rpm, unit="g", kinematics=single_shaft("6205"))


def peak(line):
    top = int(np.argmax(line["y"]))
    return line["x"][top], line["y"][top]


def test_text_stays_text_in_every_part_of_a_page(tmp_path):
    x = np.arange(5.0)
    plot = line_chart(
        MARKUP,
        [Line(MARKUP, x, x)],
        x_label=MARKUP,
        y_label=MARKUP,
        marks=[Mark(MARKUP, [2], "ball")],
    )
    folded = scatter("folded", np.c_[x, x], [MARKUP] * 3 + ["b"] * 2, x > 2)
    tables = [
        blocks.table([MARKUP], [[MARKUP]]),
        blocks.bars(MARKUP, {MARKUP: 0.5}),
        blocks.confusion_matrix(MARKUP, [MARKUP, "b"], [[3, 1], [0, 4]]),
    ]
    write_report(tmp_path / "page.html", MARKUP, [plot, tables, blocks.details("more", folded)])

    with chromium() as browser, visit(browser, (tmp_path / "page.html").as_uri(), PHONE) as page:
        assert drawn_charts(page) == [MARKUP]
        page.click("summary")
        page.wait_for_selector("details canvas")
        assert drawn_charts(page) == [MARKUP, "folded"]
        assert page.locator(".legend li").all_text_contents() == [MARKUP] * 3 + ["b"]
        assert page.text_content("h1") == MARKUP
        assert page.locator("img").count() == 0


def test_thinning_keeps_a_single_spike():
    samples = np.zeros(100_001)
    samples[[777, 100_000]] = 5, -3

    x, y = thinned(np.arange(len(samples), dtype=float), samples, limit=100)

    assert len(x) <= 100
    assert [x[y != 0].tolist(), y[y != 0].tolist()] == [[777, 100_000], [5, -3]]


def test_a_tone_peaks_at_its_velocity_in_mm_s_rms():
    seconds = np.arange(12_000) / 12_000
    g = 2 * np.sqrt(2) * 2 * np.pi * 50 / 9806.65
    tone = Context((g * np.sin(2 * np.pi * 50 * seconds))[None].astype("f4"), 12_000, unit="g")

    [line] = data_of(SignalPlots(tone).velocity())["lines"]

    assert peak(line) == pytest.approx((50, 2), rel=0.01)


def test_a_baseline_from_another_speed_is_stretched_to_match():
    baseline, signal = data_of(SignalPlots(context_of(1800), context_of(1200)).velocity())["lines"]

    assert [peak(baseline)[0], peak(signal)[0]] == [30, 30]


def test_the_mark_of_a_fault_lies_on_its_line_even_if_the_stated_speed_is_off():
    context = context_of(1500, Fault("outer_race"))
    context.rpm = 1460

    chart = data_of(SignalPlots(context).envelope())

    [mark] = [mark for mark in chart["marks"] if mark["tone"] == "outer_race"]
    assert mark["at"] == pytest.approx([89.6, 179.2, 268.9], rel=0.004)
    assert peak(chart["lines"][0])[0] == pytest.approx(89.6, abs=0.5)
