import json
import time

import numpy as np
import pytest

from rotorwatch.cli.replay import replay
from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.decoder import Decoder
from rotorwatch.ingest.payloads.format import PayloadFormat
from rotorwatch.signals.continuity import follows
from tests.support.broker import Listener, free_port, wait_until

SIGNAL = np.random.default_rng(0).normal(size=(2, 5000)).astype("f4")


@pytest.fixture
def recording(tmp_path):
    np.savez(tmp_path / "2026-01-01.npz", x=SIGNAL[0], y=SIGNAL[1], fs=10000, rpm=900, unit="g")
    return tmp_path / "2026-01-01.npz"


def binary_config(folder, url, sample_rate):
    (folder / "a.toml").write_text(f"""
        mqtt.url = "{url}"
        [[sensors]]
        topic = "raw/{{sensor}}/acc"
        format = "binary"
        dtype = "<f4"
        channels = 2
        sample_rate = {sample_rate}
    """)
    return folder / "a.toml"


def replayed(broker, count, *arguments, **options):
    with Listener(broker, "vibration/#", "raw/#") as listener:
        replay(*arguments, **options)
        wait_until(lambda: len(listener.messages) >= count)
    return listener.messages


def test_every_sample_arrives_and_recordings_stay_apart(broker, recording):
    messages = replayed(
        broker,
        200,
        [recording],
        url=broker.url,
        sensor="fan",
        fast=True,
        repeat=2,
        frame_samples=50,
    )
    frames = [Decoder(PayloadFormat()).decode(message.payload, 0) for message in messages]
    assert {message.topic for message in messages} == {"vibration/fan"}
    assert {(frame.sample_rate, frame.rpm, frame.unit) for frame in frames} == {(10000, 900, "g")}
    np.testing.assert_array_equal(np.hstack([f.samples for f in frames]), np.tile(SIGNAL, 2))
    assert [n for n in range(1, 200) if not follows(frames[n - 1], frames[n])] == [100]


def test_real_time_takes_as_long_as_the_signal_and_can_keep_its_date(broker, recording):
    start = time.monotonic()
    messages = replayed(broker, 3, [recording], url=broker.url, dated=True)
    assert time.monotonic() - start >= 0.5
    times = [json.loads(message.payload)["time"] - 1767225600 for message in messages]
    assert times == pytest.approx([0, 0.2, 0.4], abs=1e-6)


def test_a_config_gives_broker_topic_and_format(broker, recording, tmp_path):
    config = binary_config(tmp_path, broker.url, 10000)
    messages = replayed(broker, 3, [recording], config=config, sensor="fan", fast=True)
    assert {message.topic for message in messages} == {"raw/fan/acc"}
    assert b"".join(message.payload for message in messages) == SIGNAL.T.tobytes()


def test_what_the_config_would_misread_is_not_sent(recording, tmp_path):
    config = binary_config(tmp_path, f"mqtt://127.0.0.1:{free_port()}", 12000)
    with pytest.raises(InputError, match=r"would misread its 2 channel\(s\) at 10000 Hz"):
        replay([recording], config=config)


def test_a_broker_that_is_down_is_named(recording):
    with pytest.raises(InputError, match=r"mqtt://127\.0\.0\.1:\d+: cannot connect"):
        replay([recording], url=f"mqtt://127.0.0.1:{free_port()}")
