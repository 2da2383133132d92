"""The web page in a browser, against a running daemon."""

import json
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest

from rotorwatch.cli.diagnose import diagnose
from rotorwatch_offline.broker import embedded_broker
from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.broker import Listener, wait_until
from tests.support.browser import DESKTOP, PHONE, chromium, drawn_charts, visit
from tests.support.daemon import PUMP, RPM, Daemon, get, send, write_config

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;<script>%41?é"
PAGE = "sensor?" + urlencode({"name": MARKUP})


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """A healthy fan, a sensor that is learning, and one named `MARKUP` with an alarm."""
    with embedded_broker() as port:
        sensors = [
            PUMP | {"learning_seconds": 5, "silent_seconds": 3600, "axes": ["<b>radial", "axial"]}
        ]
        config = write_config(tmp_path_factory.mktemp("web"), f"mqtt://127.0.0.1:{port}", sensors)
        with Listener(SimpleNamespace(port=port)) as listener, Daemon(config) as daemon:
            pump = Simulator(channels=2)
            send(listener, "fan", Simulator(seed=1, channels=2).frames(8, RPM))
            send(listener, "new", Simulator(seed=2, channels=2).frames(1, RPM))
            send(listener, MARKUP, pump.frames(8, RPM))
            send(listener, MARKUP, pump.frames(6, RPM, [Fault("outer_race")]))
            daemon.wait_for_state(MARKUP, "alarm")
            yield SimpleNamespace(url=daemon.status()["web_url"], listener=listener)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def shown_sensors(page):
    return page.locator(".sensors tr:visible a").all_text_contents()


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_overview_leads_to_the_evidence_of_the_worst_sensor(browser, plant, width):
    with visit(browser, plant.url, width) as page:
        assert [name for name in shown_sensors(page) if name not in ("spare", "halted")] == [
            MARKUP,
            "new",
            "fan",
        ]
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.click(".sensors a")
        page.wait_for_selector("canvas")

        assert page.text_content("h1") == MARKUP
        assert page.text_content(".verdict h2").startswith("Alarm: outer race fault in bearing")
        assert [title.partition(",")[0] for title in drawn_charts(page)] == [
            "Health",
            "Acceleration",
            "Envelope spectrum",
            "Velocity spectrum",
            "Waveform",
            "Permutation entropy (MMPE)",
        ]
        envelope = page.locator("figure", has_text="Envelope spectrum").locator(".legend li")
        signal, baseline, line, *_ = envelope.all_text_contents()
        assert (signal, baseline, line[:14]) == ("signal", "baseline", "outer race 107")
        assert page.locator(".history .badge").all_text_contents()[-2:] == ["healthy", "learning"]
        assert page.locator("img, main b").count() == 0


def test_a_machine_that_was_stopped_for_an_alarm_still_shows_why(plant):
    machine = Simulator(channels=2)
    for rpm, faults in [(RPM, []), (RPM, [Fault("ball")]), (0, [])]:
        send(plant.listener, "halted", machine.frames(6, rpm, faults))

    wait_until(lambda: "Stopped: ball fault" in get(plant.url + "sensor?name=halted")[1])

    assert "Signal at the alarm" in get(plant.url + "sensor?name=halted")[1]
    assert "1 with an alarm still open" in get(plant.url)[1]


def test_a_channel_can_be_chosen(browser, plant):
    with visit(browser, plant.url + PAGE) as page:
        page.click("a:text('axial')")
        page.wait_for_selector("figcaption:text('Waveform, axial')")
        assert "Velocity spectrum, axial" in drawn_charts(page)


def test_the_overview_renews_itself_under_its_filter_and_says_when_it_cannot(browser, plant):
    with visit(browser, plant.url) as page:
        page.fill("#filter", "Spare")
        assert shown_sensors(page) == []

        send(plant.listener, "spare", Simulator(channels=2).frames(0.1, RPM))
        page.wait_for_selector("a:text('spare')")
        assert shown_sensors(page) == ["spare"]
        assert page.is_hidden("#offline")

        page.context.set_offline(True)
        page.wait_for_selector("#offline")
    assert get(plant.url + "sensor?name=spare")[0] == 200


def test_a_zoom_survives_renewal(browser, plant):
    span = """() => {
        const { min, max } = plots.get(document.querySelector(".chart")).scales.x;
        return max - min;
    }"""
    with visit(browser, plant.url + PAGE) as page:
        whole = page.evaluate(span)
        box = page.evaluate("document.querySelector('.u-over').getBoundingClientRect().toJSON()")
        page.mouse.move(box["x"] + 0.25 * box["width"], box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + 20, steps=3)
        page.mouse.up()
        page.evaluate("document.querySelector('.chart').id = 'old'")
        page.wait_for_selector("#old", state="detached")

        assert page.evaluate(span) == pytest.approx(whole / 2, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "label"), [("latest", "outer_race"), ("alarm", "outer_race"), ("baseline", "healthy")]
)
def test_a_downloaded_waveform_can_be_diagnosed_as_it_is(plant, tmp_path, capsys, kind, label):
    status, text = get(f"{plant.url}waveform.csv?{urlencode({'name': MARKUP, 'kind': kind})}")
    (tmp_path / "waveform.csv").write_text(text)

    diagnose([tmp_path / "waveform.csv"], bearing="6205", json=True)

    verdict = json.loads(capsys.readouterr().out)
    assert (status, verdict["label"], verdict["sample_rate"]) == (200, label, 12_000)
    assert (verdict["unit"], verdict["channels"]) == ("g", ["ch0", "ch1"])


@pytest.mark.parametrize(
    "path", ["nothing", "sensor", "sensor?name=nobody", "waveform.csv?name=fan&kind=alarm"]
)
def test_what_does_not_exist_is_not_found(plant, path):
    assert get(plant.url + path)[0] == 404
