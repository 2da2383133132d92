"""The daemon under abuse, through a real Mosquitto. The tests run short forms of these.

python -m benchmarks.resilience [kills] [malformed] [overload] [soak]
"""

import json
import random
import sys
import threading
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from benchmarks.load import BINARY, Load, cpu_seconds, gateway, pss_megabytes, wait_for_frames
from rotorwatch.service.control.requests import Status, ask
from rotorwatch.service.state.store import MAX_EVENTS, Store
from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.broker import Listener, Mosquitto, wait_until
from tests.support.daemon import PUMP, RPM, Daemon, json_frame, send, write_config


def kills(rounds=50):
    """Kill the daemon at random while events pour out, and take the broker away now and then."""
    chance = random.Random(0)
    with (
        TemporaryDirectory() as folder,
        Mosquitto() as broker,
        Listener(broker, "rotorwatch/+/event", client_id="historian") as historian,
        Daemon(write_config(folder, broker.url)) as daemon,
    ):
        pump = Simulator()
        send(historian, "pump", pump.frames(40, RPM))
        daemon.wait_for_state("pump", "healthy")
        send(historian, "pump", pump.frames(10, RPM, [Fault("outer_race")]))
        before = daemon.wait_for_state("pump", "alarm")

        over = threading.Event()
        churn = threading.Thread(target=_churn, args=[historian, over], daemon=True)
        churn.start()
        waiting_at_kills = 0
        for number in range(rounds):
            time.sleep(chance.uniform(0.1, 1.0))
            if outage := number % 3 == 1:
                broker.stop()
            time.sleep(chance.uniform(0, 0.02))
            daemon.kill()
            with closing(Store(daemon.state_dir / "state.db", read_only=True)) as store:
                store.check_integrity()
                waiting_at_kills += len(store.undelivered_events())
            if outage:
                daemon.start(until="cannot connect")
                broker.start()
                daemon.wait_for_log("subscribed")
            else:
                # Every other start is cut short too, at some point before or after it is ready.
                if number % 2:
                    daemon.start(until="")
                    time.sleep(chance.uniform(0.2, 1.2))
                    daemon.kill()
                daemon.start()
        over.set()
        churn.join()

        send(historian, "pump", pump.frames(3, RPM, [Fault("outer_race")]))
        # The alarm is there from the start; the baseline shows once a signal has been judged.
        wait_until(lambda: daemon.status("pump")["monitor"]["mmpe"])
        after = daemon.wait_for_state("pump", "alarm")
        wait_until(lambda: daemon.status()["undelivered_events"] == 0)
        daemon.stop()
        with closing(Store(daemon.state_dir / "state.db", read_only=True)) as store:
            recorded = {e.id for s in store.sensors() for e in store.events(s.name, MAX_EVENTS)}
        historian.publish("rotorwatch/end/event", b'{"id": "end"}')
        wait_until(lambda: historian.received("end/event"))

    copies = defaultdict(list)
    for event in historian.received():
        copies[event["id"]].append(event)
    del copies["end"]
    return {
        "recorded": len(recorded),
        "waiting at kills": waiting_at_kills,
        "repeated": sum(len(same) > 1 for same in copies.values()),
        "lost": len(recorded - copies.keys()),
        "published but not recorded": len(copies.keys() - recorded),
        "repeats that differ": sum(any(e != same[0] for e in same) for same in copies.values()),
        "alarm kept": after["alarm"]["id"] == before["alarm"]["id"],
        "baseline kept": after["baseline_mmpe"] == before["baseline_mmpe"] != [],
    }


def _churn(listener, over):
    """Machines that stop and start without end, each time with an event."""
    machines = {f"fan{number}": Simulator(seed=number) for number in range(3)}
    while not over.wait(0.02):
        for name, machine in machines.items():
            for rpm in (RPM, 0):
                listener.client.publish(f"vibration/{name}", json_frame(machine.frame(4, rpm)))
                machine.wait(5)
                over.wait(0.03)


_ODD_NUMBERS = st.sampled_from([0, -1, 1e-300, 1e38, 1e308, 2**63, 10**40, 100, 2e6, -1e12])
_ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8) | _ODD_NUMBERS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=6,
)
_LONG_SIGNALS = st.builds(
    lambda values, channels: [values * (2400 // len(values))] * channels,
    st.lists(_ODD_NUMBERS | st.floats(width=32), min_size=1, max_size=3),
    st.integers(1, 2),
)
_ODD_FRAMES = st.fixed_dictionaries(
    {"samples": _ANY_JSON | _LONG_SIGNALS},
    optional=dict.fromkeys(["seq", "time", "sample_rate", "rpm", "unit"], _ODD_NUMBERS | _ANY_JSON),
)
_GOOD_FRAME = (
    b'{"seq": 4, "time": 1767225600.0, "rpm": 1800, "unit": "g", "samples": [[0.1, -2e-2]]}'
)
MALFORMED = st.one_of(
    st.binary(max_size=64),
    (_ANY_JSON | _ODD_FRAMES).map(lambda value: json.dumps(value).encode()),
    _ODD_FRAMES.map(lambda value: json.dumps(value).encode()),
    st.builds(
        lambda at, cut, junk: _GOOD_FRAME[:at] + junk + _GOOD_FRAME[at + cut :],
        st.integers(0, len(_GOOD_FRAME)),
        st.integers(1, 20),
        st.binary(max_size=3),
    ),
)


def malformed(count=100_000):
    """Odd payloads on JSON, binary and NCD topics, while good sensors run as one does alone."""
    others = [PUMP | BINARY | {"topic": "binary/{b}"}, {"topic": "ncd/{n}", "format": "ncd"}]
    topics = ["vibration/odd", "binary/odd-binary", "ncd/odd-ncd"]
    entries = [PUMP | {"adaptation_seconds": 0}, *others]
    frames = list(Simulator().frames(40, RPM))
    with (
        TemporaryDirectory() as folder,
        Mosquitto() as broker,
        Listener(broker, "rotorwatch/+/diagnosis") as listener,
        Daemon(write_config(folder, broker.url, entries)) as daemon,
    ):
        send(listener, "alone", frames)
        sent, due, beset = 0, [], []

        @settings(
            max_examples=min(count, 1000),
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.sampled_from(topics), MALFORMED)
        def pester(topic, payload):
            nonlocal sent
            listener.publish(topic, payload)
            sent += 1
            if due and sent % 2:
                send(listener, beset[-1], [due.pop(0)])

        # Hypothesis slows down over a long run, so this is many short ones, each with a new
        # good sensor. One sensor spread over them all would pause, which ends its stretches.
        while sent < count:
            beset.append(f"beset{len(beset)}")
            due[:] = frames
            seed(sent)(pester)()
            send(listener, beset[-1], due)
        wait_until(lambda: daemon.status(beset[-1])["counts"]["frames"] == len(frames))
        status = daemon.status()
        for sensor in status["sensors"]:
            ask(daemon.state_dir, Status(sensor["name"]))
        exit_status = daemon.stop()
        alone = _verdicts(listener, "alone", len(frames))
        disturbed = sum(_verdicts(listener, name, len(frames)) != alone for name in beset)
    return {
        "sent": sent,
        "refused": status["bad_frames"],
        "internal errors": status["internal_errors"],
        "exit status": exit_status,
        "good sensors": len(beset),
        "disturbed": disturbed,
    }


def _verdicts(listener, sensor, windows):
    topic = f"/{sensor}/diagnosis"
    wait_until(lambda: sum(d["windows"] for d in listener.received(topic)) == windows)
    return [(d["time"], d["label"], d["state"]) for d in listener.received(topic)]


def overload(seconds=30, sensors=200):
    """Five times what it can diagnose.

    It publishes every window, and frames hold ten, so that one core can send that much.
    """
    with gateway(**BINARY, report_seconds=0) as (broker, daemon):
        load = Load(broker, sensors, frame_samples=20_000)
        load.run(5)
        wait_for_frames(daemon, load.sent)
        cpu, windows = cpu_seconds(daemon), daemon.status()["windows"]
        load.run(5, speed=2)
        wait_for_frames(daemon, load.sent)
        capacity = (daemon.status()["windows"] - windows) / (cpu_seconds(daemon) - cpu)

        speed = 5 * capacity / (6 * sensors)
        wait_until(lambda: load.run(0.5, speed) and daemon.status()["shed_frames"], seconds=60)
        sent, elapsed, memory = load.sent, 0.0, []
        for _ in range(6):
            elapsed += load.run(seconds / 6, speed)
            memory.append(round(pss_megabytes(daemon)))
        says_so = "overload" in daemon.status()["problems"]
        # Every frame is either used or counted as shed: the broker has had to drop none.
        wait_for_frames(daemon, load.sent)
        status = daemon.status()
    used = [sensor["counts"]["frames"] for sensor in status["sensors"]]
    return {
        "times its capacity": round(10 * (load.sent - sent) / elapsed / capacity, 1),
        "MB": memory,
        "shed": status["shed_frames"],
        "fewest and most frames used of a sensor": (min(used), max(used)),
        "says so": says_so,
    }


def soak(windows=1_000_000, sensors=50):
    """Memory after each tenth, with learning and re-adaptation going on."""
    with gateway(learning_seconds=60, adaptation_seconds=600) as (broker, daemon):
        load = Load(broker, sensors, as_json=True)
        memory = []
        for tenth in range(1, 11):
            while load.sent < windows * tenth / 10:
                load.run(min(3000, windows / 10) / (6 * sensors * 50), speed=50)
                wait_for_frames(daemon, load.sent)
            memory.append(round(_own_megabytes(daemon), 1))
        return {"windows": daemon.status()["windows"], "MB": memory}


def _own_megabytes(daemon):
    """Without the worker, which comes and goes, and the libraries that the two then share."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1000


ORDEALS = {"kills": kills, "malformed": malformed, "overload": overload, "soak": soak}

if __name__ == "__main__":
    for name in sys.argv[1:] or ORDEALS:
        print(name, json.dumps(ORDEALS[name](), indent=2))
