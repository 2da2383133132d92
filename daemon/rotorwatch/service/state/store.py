"""Durable state in one SQLite file. An export is a copy of it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rotorwatch.arrays import pack, unpack
from rotorwatch.errors import InputError
from rotorwatch.monitor.messages import Alarm, Event, Waveform, WaveformKind
from rotorwatch.signals.kinematics import Kinematics

SCHEMA_VERSION = 1
MAX_EVENTS = 100_000

_APPLICATION_ID = int.from_bytes(b"rotw")
_SCHEMA = f"""
BEGIN;
CREATE TABLE sensors (name TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE events (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, sensor TEXT, delivered INTEGER, body BLOB NOT NULL
);
CREATE INDEX events_of_sensor ON events (sensor);
CREATE INDEX outbox ON events (number) WHERE NOT delivered;
CREATE TABLE waveforms (
    number INTEGER PRIMARY KEY, sensor TEXT, kind TEXT, size INTEGER, body BLOB NOT NULL
);
CREATE INDEX waveforms_of_sensor ON waveforms (sensor, kind, size);
CREATE INDEX waveforms_by_age ON waveforms (kind, number, size);
CREATE TABLE models (path TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE subscriptions (filter TEXT PRIMARY KEY);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_FIRST_TO_GO: tuple[WaveformKind, ...] = ("daily", "alarm", "baseline")


class SavedSensor(Struct, frozen=True, kw_only=True):
    """`monitor` is the monitor's own record. The rest lets it be found, and read without one."""

    name: str
    topic: str
    last_seen: float | None
    machine: str | None
    kinematics: Kinematics
    alarms: list[Alarm]
    monitor: bytes


class Store:
    """Writes belong inside `transaction`. One thread at a time may use it."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path = path
        address = f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        with self.explained():
            self._db = sqlite3.connect(address, uri=True, check_same_thread=False)
            is_new = not self._one("SELECT count(*) FROM sqlite_schema")
            if is_new and not read_only:
                self._db.executescript(_SCHEMA)
            self._check_format()
            if not read_only:
                self._db.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                    f"PRAGMA journal_size_limit = {8 * 2**20}"
                )

    def close(self) -> None:
        self._db.close()

    def transaction(self) -> sqlite3.Connection:
        """A context manager: all that is written inside it is kept, or none of it."""
        return self._db

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise InputError(f"{self.path}: unusable as rotorwatch state: {error}") from None

    def sensors(self) -> Iterator[SavedSensor]:
        with self.explained():
            for (body,) in self._db.execute("SELECT body FROM sensors ORDER BY name"):
                yield unpack(body, SavedSensor)

    def sensor(self, name: str) -> SavedSensor | None:
        with self.explained():
            row = self._db.execute("SELECT body FROM sensors WHERE name = ?", [name]).fetchone()
            return unpack(row[0], SavedSensor) if row else None

    def save_sensor(self, sensor: SavedSensor) -> None:
        # Unlike REPLACE, an update leaves alone the pages that did not change.
        self._db.execute(
            "INSERT INTO sensors VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
            [sensor.name, pack(sensor)],
        )

    def forget_sensor(self, name: str) -> None:
        self._db.execute("DELETE FROM sensors WHERE name = ?", [name])
        self._db.execute("DELETE FROM waveforms WHERE sensor = ?", [name])
        self._db.execute("DELETE FROM events WHERE sensor = ? AND delivered", [name])

    def events(self, sensor: str, limit: int) -> list[Event]:
        """Newest first."""
        return self._events("sensor = ? ORDER BY number DESC LIMIT ?", sensor, limit)

    def undelivered_events(self) -> list[Event]:
        return self._events("NOT delivered ORDER BY number")

    def add_event(self, event: Event) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, 0, ?)",
            [event.id, event.sensor, msgspec.json.encode(event)],
        )
        self._db.execute(
            "DELETE FROM events WHERE number <= (SELECT max(number) FROM events) - ?", [MAX_EVENTS]
        )

    def mark_delivered(self, event_id: str) -> None:
        self._db.execute("UPDATE events SET delivered = 1 WHERE id = ?", [event_id])

    def waveforms(self, sensor: str, kind: WaveformKind, limit: int = -1) -> list[Waveform]:
        """The newest `limit` of them, oldest first."""
        query = "SELECT number FROM waveforms WHERE sensor = ? AND kind = ? ORDER BY 1 DESC LIMIT ?"
        with self.explained():
            rows = self._db.execute(
                f"SELECT body FROM waveforms WHERE number IN ({query}) ORDER BY number",
                [sensor, kind, limit],
            )
            return [replace(unpack(body, Waveform), kind=kind) for (body,) in rows]

    def add_waveform(self, waveform: Waveform) -> None:
        body = pack(waveform)
        self._db.execute(
            "INSERT INTO waveforms VALUES (NULL, ?, ?, ?, ?)",
            [waveform.sensor, waveform.kind, len(body), body],
        )

    def retire_baseline(self, sensor: str) -> None:
        """Its waveforms stay as history, but no longer stand for the healthy machine."""
        self._db.execute(
            "UPDATE waveforms SET kind = 'daily' WHERE sensor = ? AND kind = 'baseline'", [sensor]
        )

    def trim_waveforms(self, limit_bytes: float) -> None:
        excess = self._one("SELECT total(size) FROM waveforms") - limit_bytes
        for kind in _FIRST_TO_GO:
            if excess <= 0:
                return
            query = "SELECT number, size FROM waveforms WHERE kind = ? ORDER BY number"
            doomed = []
            for number, size in self._db.execute(query, [kind]):
                doomed.append([number])
                if (excess := excess - size) <= 0:
                    break
            self._db.executemany("DELETE FROM waveforms WHERE number = ?", doomed)

    def model(self, path: Path) -> bytes | None:
        row = self._db.execute("SELECT body FROM models WHERE path = ?", [str(path)]).fetchone()
        return bytes(row[0]) if row else None

    def keep_models(self, bodies: dict[Path, bytes]) -> None:
        """Hold exactly these."""
        for (path,) in self._db.execute("SELECT path FROM models").fetchall():
            if self.model(Path(path)) != bodies.get(Path(path)):
                self._db.execute("DELETE FROM models WHERE path = ?", [path])
        rows = [(str(path), body) for path, body in bodies.items()]
        self._db.executemany("INSERT OR IGNORE INTO models VALUES (?, ?)", rows)

    def subscriptions(self) -> set[str]:
        return {topic for (topic,) in self._db.execute("SELECT filter FROM subscriptions")}

    def keep_subscriptions(self, filters: set[str]) -> None:
        if filters != self.subscriptions():
            self._db.execute("DELETE FROM subscriptions")
            self._db.executemany("INSERT INTO subscriptions VALUES (?)", [[f] for f in filters])

    def check_integrity(self) -> None:
        with self.explained():
            if self._db.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                raise InputError(f"{self.path}: the file is damaged")

    def copy_to(self, path: Path) -> None:
        """Write a compact snapshot to a new file, without holding up a running daemon."""
        self._db.execute("VACUUM INTO ?", [str(path.absolute())])

    def replace_with(self, other: "Store") -> None:
        with self.explained():
            other._db.backup(self._db)

    def _events(self, condition: str, *values: object) -> list[Event]:
        with self.explained():
            rows = self._db.execute(f"SELECT body FROM events WHERE {condition}", values)
            return [msgspec.json.decode(body, type=Event) for (body,) in rows]

    def _one(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])

    def _check_format(self) -> None:
        if self._one("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path}: rotorwatch did not write this file")
        if (version := self._one("PRAGMA user_version")) != SCHEMA_VERSION:
            raise InputError(
                f"{self.path}: it has schema {version},"
                f" and this rotorwatch reads schema {SCHEMA_VERSION}"
            )
