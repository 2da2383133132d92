"""Starts the re-adaptation worker when there is work, and ends it when idle or stuck."""

import os
import subprocess
import sys
from pathlib import Path

import zmq

from rotorwatch.arrays import pack, unpack
from rotorwatch.monitor.readaptation import Verdict
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.logs import log
from rotorwatch.service.state.directory import WORKER_SOCKET, socket_path
from rotorwatch.service.worker import Job

_IDLE_SECONDS = 5.0
# Starting a worker costs more than a round, so in a large fleet the rounds wait to share one.
_REST_SECONDS_A_SENSOR = 0.3
# At 19, a busy gateway would starve the worker until it counted as stuck.
_NICENESS = 10
# Generous, as a busy gateway leaves the worker little time.
STUCK_SECONDS = 120.0


class Supervisor:
    """Gives the worker one job at a time, and never waits for it.

    Attributes:
        socket: Readable when a verdict is in; None while there is no worker.
    """

    def __init__(self, gateway: Gateway, state_dir: Path) -> None:
        self.socket: zmq.Socket[bytes] | None = None
        self._gateway = gateway
        self._state_dir = state_dir
        self._process: subprocess.Popen[bytes] | None = None
        self._job: Job | None = None
        self._since = 0.0
        self._rest_until = 0.0

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def step(self, now: float) -> None:
        if self._job:
            self._await_verdict(self._job, now)
        elif self._process and self._process.poll() is not None:
            self.stop()
        if self._job or now < self._rest_until:
            return
        if job := self._gateway.next_job():
            self._submit(job, now)
        elif self._process and now - self._since > _IDLE_SECONDS:
            self.stop()
            self._rest_until = now + _REST_SECONDS_A_SENSOR * len(self._gateway.fleet.sensors)

    def stop(self) -> None:
        if self.socket:
            self.socket.close(linger=0)
        if self._process:
            with self._process:
                self._process.kill()
        self.socket = self._process = self._job = None

    def _submit(self, job: Job, now: float) -> None:
        try:
            socket = self.socket or self._start()
        except OSError as error:
            self._fail(job, f"could not start: {error.strerror}")
            return
        socket.send(pack(job))
        self._job, self._since = job, now

    def _start(self) -> zmq.Socket[bytes]:
        (self._state_dir / WORKER_SOCKET).unlink(missing_ok=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "rotorwatch.service.worker", self._state_dir],
            stdin=subprocess.PIPE,
            # Ctrl-C is for the daemon alone. A new session would escape `nice` by autogrouping.
            process_group=0,
        )
        os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + _NICENESS)
        log.info("worker started", pid=self._process.pid)
        self.socket = zmq.Context.instance().socket(zmq.REQ)
        self.socket.connect(f"ipc://{socket_path(self._state_dir, WORKER_SOCKET)}")
        return self.socket

    def _await_verdict(self, job: Job, now: float) -> None:
        if self.socket and self.socket.poll(0):
            self._gateway.adopt(job.sensor, unpack(self.socket.recv(), Verdict))
            self._gateway.problems.clear("worker")
            self._job, self._since = None, now
        elif self._process and (status := self._process.poll()) is not None:
            self._fail(job, f"died with status {status}")
        elif now - self._since > STUCK_SECONDS:
            self._fail(job, f"gave no answer in {STUCK_SECONDS:g} s and was killed")

    def _fail(self, job: Job, what_happened: str) -> None:
        self.stop()
        problem = f"the re-adaptation worker {what_happened}; the next round starts a new one"
        self._gateway.problems.report("worker", problem)
        self._gateway.adopt(job.sensor, job.refused(f"The worker {what_happened}."))
