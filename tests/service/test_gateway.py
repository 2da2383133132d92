"""The daemon's core, in this process and without a broker."""

from contextlib import closing
from dataclasses import replace

import msgspec
import pytest

from rotorwatch.errors import InputError
from rotorwatch.model.bundle import write_bundle
from rotorwatch.model.inference import load_model
from rotorwatch.monitor.messages import Diagnosis, Event
from rotorwatch.service.config.schema import load_config
from rotorwatch.service.gateway import SAVE_SECONDS, Gateway, Withdrawal
from rotorwatch.service.inbox import Incoming
from rotorwatch.service.state.store import Store
from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.daemon import PUMP, RPM, incoming, write_config


@pytest.fixture
def start(tmp_path):
    """Each call is a new start on the same store, with no goodbye from the last."""
    stores = []

    def started(*sensors, **top):
        stores.append(Store(tmp_path / "state.db"))
        config = load_config(write_config(tmp_path, sensors=sensors or [PUMP], **top))
        return Gateway(config, stores[-1])

    yield started
    for store in stores:
        store.close()


def pump_life():
    pump = Simulator()
    return incoming("pump", [*pump.frames(40, RPM), *pump.frames(10, RPM, [Fault("outer_race")])])


def events(gateway):
    return [message for message in gateway.take_messages() if isinstance(message, Event)]


def windows(gateway):
    gateway.finish()
    return sum(m.windows for m in gateway.take_messages() if isinstance(m, Diagnosis))


def status(gateway):
    return gateway.fleet.named("pump").monitor.status()


def model_with(spec_changes):
    """The shipped model under another version: protobuf ignores an unknown field at the end."""
    bundle = load_model().bundle
    spec = msgspec.structs.replace(bundle.card.spec, **spec_changes)
    card = msgspec.structs.replace(bundle.card, spec=spec)
    return replace(bundle, card=card, graph=bundle.graph + b"\xf8\x07\x01")


def test_events_are_stored_with_their_cause_before_they_appear(start):
    gateway = start()
    gateway.receive(pump_life())
    seen = events(gateway)
    assert (seen[0].state, seen[-1].state, seen[-1].fault) == ("learning", "alarm", "outer_race")

    after_crash = start()
    assert list(after_crash.journal.outbox.values()) == seen
    assert status(after_crash).alarm.id == seen[-1].alarm_id


def test_batching_does_not_change_the_events(start, tmp_path):
    whole = start()
    whole.receive(pump_life())
    with closing(Store(tmp_path / "other.db")) as store:
        piecemeal = Gateway(load_config(write_config(tmp_path)), store)
        for message in pump_life():
            piecemeal.receive([message])
        assert events(piecemeal) == events(whole)


def test_learning_is_saved_now_and_then_without_any_event(start):
    sensor = PUMP | {"learning_seconds": 100}
    gateway, pump = start(sensor), Simulator()
    gateway.receive(incoming("pump", pump.frames(2, RPM)))
    gateway.take_messages()
    gateway.receive(incoming("pump", pump.frames(30, RPM)))
    gateway.tick(1)
    assert status(start(sensor)).learning_progress < status(gateway).learning_progress
    gateway.receive(incoming("pump", pump.frames(1, RPM)))
    gateway.tick(SAVE_SECONDS)
    assert status(start(sensor)).learning_progress == status(gateway).learning_progress


def test_bad_repeated_and_retained_frames_are_counted_and_cost_no_window(start):
    gateway = start()
    good = incoming("pump", Simulator().frames(2, RPM))
    bad, retained = Incoming("vibration/pump", b"{oops", 0), good[0]._replace(retained=True)
    gateway.receive([*good[:5], bad, good[4], retained, *good[5:]])
    counts = gateway.fleet.named("pump").sequence.counts
    assert (counts.frames, counts.bad, counts.duplicate, counts.retained) == (12, 1, 1, 1)
    assert list(gateway.rejections.latest) == ["vibration/pump"]
    assert windows(gateway) == 12


@pytest.mark.parametrize(("after_gap", "expected"), [(False, 3), (True, 2)])
def test_no_window_spans_shed_frames_that_carry_no_counter(start, after_gap, expected):
    gateway = start(PUMP | {"format": "binary", "dtype": "<f4", "channels": 1})
    payload = Simulator().frame(0.25, RPM).samples.tobytes()
    first = Incoming("vibration/pump", payload, 0.0)
    gateway.receive([first, first._replace(arrival=0.25, after_gap=after_gap)])
    assert windows(gateway) == expected


def test_a_sensor_past_the_limit_is_refused_until_another_is_forgotten(start):
    gateway = start(max_sensors=1)
    frames = list(Simulator().frames(2, RPM))
    gateway.receive(incoming("old", frames) + incoming("new", frames))
    assert "max_sensors = 1" in gateway.rejections.latest["vibration/new"]
    gateway.forget("old")
    assert gateway.take_messages()[-1] == Withdrawal("old")
    gateway.receive(incoming("new", frames))
    gateway.finish()
    assert list(start().fleet.sensors) == ["new"]


def test_a_sensor_that_is_not_heard_becomes_silent_unless_its_frames_are_queued(start):
    gateway = start()
    gateway.receive(pump_life())
    gateway.finish()
    gateway = start(PUMP | {"silent_seconds": 5})
    for _ in range(8):
        gateway.tick(1, waiting={"vibration/pump"})
    assert events(gateway) == []
    for _ in range(8):
        gateway.tick(1)
    assert [(e.state, e.fault) for e in events(gateway)] == [("silent", "outer_race")]


def test_a_configured_sensor_that_never_speaks_becomes_silent_by_the_gateways_clock(start):
    gateway = start(PUMP | {"topic": "vibration/pump", "silent_seconds": 5})
    for second in range(8):
        gateway.tick(1, now=1000 + second)
    assert [(e.sensor, e.state, e.time) for e in events(gateway)] == [("pump", "silent", 1005)]


def test_a_sensor_dropped_from_the_config_comes_back_with_its_alarm(start, tmp_path):
    gateway = start()
    gateway.receive(pump_life())
    alarm = status(gateway).alarm
    gateway.configure(load_config(write_config(tmp_path, sensors=[PUMP | {"topic": "x/{sensor}"}])))
    assert gateway.fleet.sensors == {}
    gateway.configure(load_config(write_config(tmp_path, sensors=[PUMP | {"report_seconds": 0}])))
    assert status(gateway).alarm == alarm


def test_a_new_model_is_taken_between_frames_and_keeps_the_alarm(start, tmp_path):
    path = tmp_path / "pump.rwm"
    write_bundle(load_model().bundle, path)
    gateway, life = start(PUMP | {"model": "pump.rwm"}), pump_life()
    gateway.receive(life[:-10])
    before = status(gateway)
    write_bundle(model_with({}), path)
    gateway.tick(1)
    gateway.receive(life[-10:])
    after = status(gateway)
    assert after.model_version == load_model(path).version != before.model_version
    assert (after.alarm.id, after.baseline_mmpe) == (before.alarm.id, before.baseline_mmpe)
    assert windows(gateway) == len(life)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "damaged"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: write_bundle(model_with({"channels": 3}), path), "does not fit pump"),
    ],
)
def test_the_old_model_stays_if_the_new_one_is_bad(start, tmp_path, spoil, cause):
    path = tmp_path / "pump.rwm"
    write_bundle(load_model().bundle, path)
    gateway = start(PUMP | {"model": "pump.rwm"})
    gateway.receive(pump_life()[:20])
    spoil(path)
    gateway.tick(1)
    assert cause in gateway.problems.current[f"model {path}"]
    assert status(gateway).model_version == load_model().version

    write_bundle(load_model().bundle, path)
    gateway.tick(1)
    assert gateway.problems.current == {}


def test_a_corrupt_model_stops_a_start_only_if_it_was_never_good(start, tmp_path):
    path, sensor = tmp_path / "pump.rwm", PUMP | {"model": "pump.rwm"}
    path.write_bytes(b"junk")
    with pytest.raises(InputError, match=r"pump\.rwm: not a model bundle"):
        start(sensor)
    write_bundle(model_with({}), path)
    version = load_model(path).version
    start(sensor).tick(1)

    path.write_bytes(b"junk")
    gateway = start(sensor)
    gateway.receive(pump_life()[:20])
    assert status(gateway).model_version == version
    assert "last good model" in gateway.problems.current[f"model {path}"]
