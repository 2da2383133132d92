import sqlite3
from contextlib import closing

import numpy as np
import pytest

from rotorwatch.errors import InputError
from rotorwatch.monitor.messages import Event, Waveform
from rotorwatch.service.state import store as store_module
from rotorwatch.service.state.directory import locked
from rotorwatch.service.state.export import read_export, restore_export, write_export
from rotorwatch.service.state.store import SavedSensor, Store

PUMP = SavedSensor(
    name="pump'; --", topic="t", last_seen=1.0, machine=None, kinematics=(), alarms=[], monitor=b"m"
)


def event(number):
    return Event(
        sensor="s",
        time=number,
        state="healthy",
        fault=None,
        id=str(number),
        kind="change",
        reason="",
    )


def waveform(kind, time):
    samples = np.zeros((1, 25_000), np.float32)
    return Waveform(
        sensor=PUMP.name, kind=kind, time=time, samples=samples, sample_rate=1e4, rpm=None, unit="g"
    )


@pytest.fixture
def store(tmp_path):
    (tmp_path / "state").mkdir()
    with closing(Store(tmp_path / "state" / "state.db")) as opened:
        with opened.transaction():
            opened.save_sensor(PUMP)
        yield opened


def test_events_wait_in_order_until_delivered_and_history_is_bounded(store, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_EVENTS", 4)
    for number in range(6):
        store.add_event(event(number))
    store.mark_delivered("3")
    assert store.undelivered_events() == [event(2), event(4), event(5)]
    assert store.events("s", 10) == [event(5), event(4), event(3), event(2)]


@pytest.mark.parametrize(
    ("megabytes", "kept"),
    [(0.45, [[0], [1, 3], [4]]), (0.25, [[0], [3], []]), (0.15, [[0], [], []])],
)
def test_old_daily_waveforms_go_first_and_baselines_last(store, megabytes, kept):
    for time, kind in enumerate(["baseline", "alarm", "daily", "alarm", "daily"]):
        store.add_waveform(waveform(kind, time))
    store.trim_waveforms(megabytes * 1e6)
    kinds = ("baseline", "alarm", "daily")
    assert [[w.time for w in store.waveforms(PUMP.name, kind)] for kind in kinds] == kept


def test_a_later_schema_is_refused(store):
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="schema 99"):
        Store(store.path)


def test_an_export_is_one_file_that_restores_only_onto_an_empty_stopped_gateway(store, tmp_path):
    export = tmp_path / "out" / "plant ?#%.rwx"
    export.parent.mkdir()
    write_export(store.path.parent, export)
    assert [sensor.name for sensor in read_export(export)] == [PUMP.name]

    with locked(tmp_path / "new"), pytest.raises(InputError, match="already running"):
        restore_export(export, tmp_path / "new")
    assert restore_export(export, tmp_path / "new") == 1
    with closing(Store(tmp_path / "new" / "state.db")) as restored:
        assert list(restored.sensors()) == [PUMP]
    with pytest.raises(InputError, match="already holds"):
        restore_export(export, tmp_path / "new")
    assert list(export.parent.iterdir()) == [export]


def test_an_export_overwrites_nothing_but_an_export(store, tmp_path):
    (tmp_path / "pump.rwm").write_bytes(b"a model")
    with pytest.raises(InputError, match="is not an export"):
        write_export(store.path.parent, tmp_path / "pump.rwm")
    with pytest.raises(InputError, match="outside the state_dir"):
        write_export(store.path.parent, store.path)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b"text" * 99, lambda b: b[:9000]])
def test_a_damaged_export_is_refused_by_name(store, tmp_path, damage):
    export = tmp_path / "plant.rwx"
    write_export(store.path.parent, export)
    export.write_bytes(damage(export.read_bytes()))
    for use in (read_export, lambda path: restore_export(path, tmp_path / "new")):
        with pytest.raises(InputError, match=r"plant\.rwx: "):
            use(export)
