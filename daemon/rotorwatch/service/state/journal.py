"""Gathers changes and writes them together, so that an event and its cause are never apart."""

import sqlite3
from collections import deque
from collections.abc import Callable
from functools import partial

from rotorwatch.monitor.messages import Event, Waveform
from rotorwatch.service.logs import Problems, log
from rotorwatch.service.state.store import MAX_EVENTS, SavedSensor, Store

# A whole fleet's waveforms in one transaction would hold up diagnoses.
_WAVEFORMS_AT_ONCE = 8


class Journal:
    """While the disk refuses writes, changes wait here and events still go out.

    Attributes:
        outbox: Events that the broker has not confirmed, by id, oldest first.
    """

    def __init__(self, store: Store, problems: Problems, waveform_megabytes: float) -> None:
        self.store = store
        self.waveform_megabytes = waveform_megabytes
        self.outbox = {event.id: event for event in store.undelivered_events()}
        self.failing = False
        self._problems = problems
        self._changes: deque[Callable[[], None]] = deque(maxlen=2 * MAX_EVENTS)
        self._sensors: dict[str, Callable[[], SavedSensor]] = {}
        self._waveforms: list[Waveform] = []

    def add(self, change: Callable[[], None]) -> None:
        """`change` writes to the store, and is called again if its transaction fails."""
        self._changes.append(change)

    def add_sensor(self, name: str, snapshot: Callable[[], SavedSensor]) -> None:
        self._sensors[name] = snapshot

    def add_waveform(self, waveform: Waveform) -> None:
        self._waveforms.append(waveform)
        if len(self._waveforms) >= _WAVEFORMS_AT_ONCE and not self.failing:
            self.commit()

    def add_event(self, event: Event) -> None:
        if len(self.outbox) >= MAX_EVENTS:
            oldest = self.outbox.pop(next(iter(self.outbox)))
            log.error("the outbox is full: its oldest event is dropped", id=oldest.id)
        self.outbox[event.id] = event
        self.add(partial(self.store.add_event, event))
        if event.kind == "rebaseline":
            self._drop_waveforms(event.sensor)
            self.add(partial(self.store.retire_baseline, event.sensor))

    def mark_delivered(self, event_id: str) -> None:
        if self.outbox.pop(event_id, None):
            self.add(partial(self.store.mark_delivered, event_id))

    def forget_sensor(self, name: str) -> None:
        self._sensors.pop(name, None)
        self._drop_waveforms(name)
        self.add(partial(self.store.forget_sensor, name))

    def commit(self) -> None:
        # Waveforms are large, so they get one try.
        waveforms, self._waveforms = self._waveforms, []
        if not (self._changes or self._sensors or waveforms):
            return
        try:
            with self.store.transaction():
                self._write(waveforms)
        except sqlite3.Error as error:
            self.failing = True
            self._problems.report(
                "store",
                f"{self.store.path}: cannot save ({error}); is the disk full?"
                " Diagnosis goes on, but a restart would lose what has changed since",
            )
            return
        self.failing = False
        self._problems.clear("store")
        self._changes.clear()
        self._sensors.clear()

    def _write(self, waveforms: list[Waveform]) -> None:
        for change in self._changes:
            change()
        for snapshot in self._sensors.values():
            self.store.save_sensor(snapshot())
        for waveform in waveforms:
            self.store.add_waveform(waveform)
        if waveforms:
            self.store.trim_waveforms(self.waveform_megabytes * 1e6)

    def _drop_waveforms(self, sensor: str) -> None:
        self._waveforms = [waveform for waveform in self._waveforms if waveform.sensor != sensor]
