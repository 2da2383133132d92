"""The re-adaptation worker: `python -m rotorwatch.service.worker STATE_DIR`, started on demand."""

import os
import sys
from pathlib import Path

import zmq
from msgspec import Struct

from rotorwatch.arrays import pack, unpack
from rotorwatch.model.bundle import Bundle
from rotorwatch.monitor.readaptation import AdaptationRequest, Verdict
from rotorwatch.service.state.directory import WORKER_SOCKET, socket_path


class Job(Struct, frozen=True, eq=False):
    """One round for one sensor. It carries its bundle, as the file may have changed since."""

    sensor: str
    bundle: Bundle
    request: AdaptationRequest

    def run(self) -> Verdict:
        # The daemon builds jobs too, and need not hold the solvers in memory.
        from rotorwatch.monitor.gates import review

        return review(self.bundle, self.request)

    def refused(self, reason: str) -> Verdict:
        request = self.request
        return Verdict(request.model_version, request.generation, request.time, None, reason)


def serve(state_dir: Path) -> None:
    """Answer jobs until standard input closes, which it does however the daemon ends."""
    os.umask(0o077)
    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        socket.linger = 0
        socket.bind(f"ipc://{socket_path(state_dir, WORKER_SOCKET)}")
        while zmq.select([socket, sys.stdin], [], [])[0] == [socket]:
            job = unpack(socket.recv(), Job)
            try:
                verdict = job.run()
            except Exception as error:  # One sensor's odd rows must not cost the others their turn.
                verdict = job.refused(f"The fit failed: {error!r}.")
            socket.send(pack(verdict))


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
