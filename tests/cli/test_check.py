import json
from pathlib import Path

import numpy as np
import pytest

from rotorwatch.cli.check import check
from rotorwatch.errors import InputError
from rotorwatch.service.checkup import Checkup, Rhythm
from rotorwatch.service.config.schema import load_config
from rotorwatch.service.mqtt.listening import Heard
from tests.support.broker import Listener

DEPLOY = Path(__file__).parents[2] / "deploy"
SHORT_FORM = DEPLOY / "rotorwatch.toml"


def frame(length=4096, **fields):
    samples = 1 + 0.5 * np.sin(np.arange(length))
    return json.dumps({"samples": samples.tolist()} | fields).encode()


def test_a_config_shows_each_point_with_its_frequencies(capsys):
    check(DEPLOY / "plant.toml")
    printed = capsys.readouterr().out
    assert "conveyor.output: binary frames on daq/1/raw" in printed
    assert "input to output mesh: gear_mesh 23x (567.3 Hz)" in printed


@pytest.mark.parametrize(
    ("burst_samples", "verdict"),
    [(16384, "The rate and length suffice."), (1024, "! a burst of 1024 samples is shorter")],
)
def test_it_says_whether_bursts_suffice(capsys, burst_samples, verdict):
    check(SHORT_FORM, burst_samples=burst_samples, interval=3600)
    printed = capsys.readouterr().out
    assert verdict in printed
    assert ("A plain fault is named after" in printed) == (burst_samples == 16384)


@pytest.mark.parametrize(("unit", "warned"), [("m/s^2", False), ("counts", True)])
def test_it_says_when_limits_lack_a_unit(capsys, tmp_path, unit, warned):
    sensor = f'topic = "v/{{sensor}}"\niso_class = "medium_rigid"\nunit = "{unit}"'
    (tmp_path / "a.toml").write_text(f'mqtt.url = "mqtt://127.0.0.1"\n[[sensors]]\n{sensor}')
    check(tmp_path / "a.toml")
    assert ("! iso_class and limits do nothing" in capsys.readouterr().out) == warned


def test_a_saved_payload_is_described(capsys, tmp_path):
    (tmp_path / "frame").write_bytes(frame(time=1767225600000, seq=3, sample_rate=12800))
    check(SHORT_FORM, payload=tmp_path / "frame")
    assert capsys.readouterr().out.splitlines()[3:6] == [
        "  1 channel(s) of 4096 samples at 12800 Hz (0.32 s), in g",
        "  time: 2026-01-01 00:00:00.000+00:00; seq: 3; speed: 1797 rpm",
        "  channel 0: mean 1, RMS about it 0.354, from 0.5 to 1.5",
    ]


@pytest.mark.parametrize(
    ("config", "topic", "cause"),
    [
        (SHORT_FORM, None, "frame: it has no field 'samples'"),
        (SHORT_FORM, "elsewhere", "fits no sensors entry"),
        (DEPLOY / "plant.toml", None, "give the payload's --topic"),
    ],
)
def test_a_saved_payload_that_does_not_fit_is_refused(tmp_path, config, topic, cause):
    (tmp_path / "frame").write_text('{"data": [1]}')
    with pytest.raises(InputError, match=cause):
        check(config, payload=tmp_path / "frame", topic=topic)


@pytest.mark.parametrize(
    ("starts", "rhythm"),
    [
        ([0, 1, 2, 3], "an unbroken stream"),
        ([0, 1, 600, 601], "bursts of 24000 samples every 10 minutes"),
    ],
)
def test_listening_finds_a_sensors_rhythm(starts, rhythm):
    lines = []
    checkup = Checkup(load_config(SHORT_FORM), Rhythm(), lines.append)
    checkup.live_payloads(Heard("vibration/a", frame(12000, time=t), t) for t in starts)
    assert f"With 12000 Hz and {rhythm}" in "\n".join(lines)


def test_live_messages_are_described_and_bad_ones_fail_the_check(capsys, mosquitto, tmp_path):
    config = tmp_path / "a.toml"
    config.write_text(SHORT_FORM.read_text().replace("mqtt://127.0.0.1:1883", mosquitto.url))
    with Listener(mosquitto) as sensor:
        sensor.publish("vibration/good", frame(), retain=True)
        sensor.publish("vibration/bad", b"hello", retain=True)
    with pytest.raises(InputError, match=r"1 message\(s\) on 1 topic\(s\) were refused"):
        check(config, live=True, seconds=3)
    printed = capsys.readouterr().out
    assert "1 channel(s) of 4096 samples at 12000 Hz" in printed
    assert "vibration/bad is refused:\n  it is not valid JSON" in printed
