"""`rotorwatch run` as a service."""

import base64
import json
import os
import resource
import signal
import socket
import stat
import sys
from collections import Counter

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.broker import Listener, wait_until
from tests.support.daemon import PUMP, RPM, Daemon, get, json_frame, rotorwatch, send, write_config


def test_a_clean_stop_publishes_what_is_pending_and_says_goodbye(broker, tmp_path):
    with Listener(broker) as listener, Daemon(write_config(tmp_path, broker.url)) as daemon:
        listener.publish("vibration/pump", b"{oops")
        # Too short to fill a context, so these windows wait.
        send(listener, "pump", Simulator().frames(0.5, RPM))
        wait_until(lambda: [s["counts"]["frames"] for s in daemon.status()["sensors"]] == [3])
        assert daemon.status()["bad_frames"] == 1
        assert daemon.stop() == 0
        wait_until(lambda: len(listener.received("/availability")) == 2)
        assert sum(d["windows"] for d in listener.received("pump/diagnosis")) == 3
    assert [m["availability"] for m in listener.received("/availability")] == ["online", "offline"]
    assert daemon.log().count("bad frame") == 1


def test_two_gateways_share_a_host_and_a_broker_with_no_settings_for_it(mosquitto, tmp_path):
    deep = tmp_path / ("a folder with a long name " * 6).strip()
    east = write_config(tmp_path, mosquitto.url, [PUMP | {"topic": "east/{sensor}"}], web={})
    west = write_config(deep, mosquitto.url, [PUMP | {"topic": "west/{sensor}"}], web={})
    with Listener(mosquitto) as listener, Daemon(east) as one, Daemon(west) as other:
        for frame in Simulator().frames(2, RPM):
            listener.publish("east/pump", json_frame(frame))
            listener.publish("west/fan", json_frame(frame))
        wait_until(
            lambda: listener.received("pump/diagnosis") and listener.received("fan/diagnosis")
        )
        first, second = one.status(), other.status()
        assert [[s["name"] for s in each["sensors"]] for each in (first, second)] == [
            ["pump"],
            ["fan"],
        ]
        assert first["web_url"] != second["web_url"]

        one.kill()
        wait_until(lambda: len(listener.received("/availability")) == 3)
        assert {m["gateway"]: m["availability"] for m in listener.received("/availability")} == {
            first["name"]: "offline",
            second["name"]: "online",
        }
        assert "lost" not in one.log() + other.log()


def test_only_one_daemon_and_only_its_group_may_use_a_state_dir(broker, tmp_path):
    config = write_config(tmp_path, broker.url)
    assert "no daemon is running" in rotorwatch("status", "--config", config).stderr
    with Daemon(config) as daemon:
        second = rotorwatch("run", "--config", config)
        assert second.returncode == 1
        assert "already running" in second.stderr
        assert "No sensor has sent a frame" in daemon.command("status")
        paths = [daemon.state_dir, *daemon.state_dir.iterdir()]
        assert [path.name for path in paths if path.stat().st_mode & stat.S_IRWXO] == []
        assert "no sensor is named 'x'" in rotorwatch("ack", "x", "--config", config).stderr


def test_systemd_hears_of_readiness_progress_reload_and_stop_without_any_broker(tmp_path):
    address = f"rotorwatch-test-{os.getpid()}"
    environment = os.environ | {"NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "600000"}
    daemon = Daemon(write_config(tmp_path), env=environment)

    def hear(wanted):
        while wanted not in (lines := systemd.recv(4096).decode().split("\n")):
            pass
        return lines

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{address}")
        systemd.settimeout(60)
        try:
            daemon.start(until="")
            assert systemd.recv(4096) == b"READY=1"
            wait_until(lambda: "cannot connect" in hear("WATCHDOG=1")[1])
            assert get(daemon.status()["web_url"] + "health")[0] == 503
            daemon.reload()
            hear("RELOADING=1")
            hear("READY=1")
            daemon.process.terminate()
            hear("STOPPING=1")
            assert daemon.process.wait(60) == 0
        finally:
            daemon.kill()


def test_a_bad_reload_changes_nothing_and_a_good_one_moves_the_subscription(broker, tmp_path):
    frames = list(Simulator().frames(2, RPM))
    with Listener(broker) as listener, Daemon(write_config(tmp_path, broker.url)) as daemon:
        write_config(tmp_path, broker.url, [PUMP | {"baering": "6205"}])
        daemon.reload()
        daemon.wait_for_log("did you mean bearing?")
        send(listener, "pump", frames)
        daemon.wait_for_state("pump", "learning")
        assert list(daemon.status()["problems"]) == ["config"]

        write_config(tmp_path, broker.url, [PUMP | {"topic": "new/{sensor}"}])
        daemon.reload()
        daemon.wait_for_log("subscribed", times=2)
        for frame in frames:
            listener.publish("new/fan", json_frame(frame))
        daemon.wait_for_state("fan", "learning")
        status = daemon.status()
        assert ([s["name"] for s in status["sensors"]], status["problems"]) == (["fan"], {})


def test_on_a_full_disk_alarms_still_go_out_and_are_saved_later(broker, tmp_path):
    def limit_files(size):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    pump = Simulator()
    with Listener(broker) as listener, Daemon(write_config(tmp_path, broker.url)) as daemon:
        limit_files(0)
        send(
            listener, "pump", [*pump.frames(40, RPM), *pump.frames(10, RPM, [Fault("outer_race")])]
        )
        wait_until(lambda: "alarm" in [e["state"] for e in listener.received("/event")])
        assert "is the disk full?" in daemon.status()["problems"]["store"]
        assert "Warning" in daemon.command("ack", "pump")

        limit_files(resource.RLIM_INFINITY)
        wait_until(lambda: not daemon.status()["problems"])
        daemon.kill()
        assert daemon.start().wait_for_state("pump", "alarm")["alarm"]["acknowledged"]


IMPATIENT = """
from rotorwatch.cli import main
from rotorwatch.service import supervisor
supervisor.STUCK_SECONDS = 3
main()
"""


@pytest.mark.parametrize(
    ("misfortune", "message"), [(signal.SIGKILL, "died"), (signal.SIGSTOP, "gave no answer")]
)
def test_diagnosis_goes_on_past_a_killed_or_hung_worker(broker, tmp_path, misfortune, message):
    config = write_config(tmp_path, broker.url, [PUMP | {"adaptation_seconds": 10}])
    pump = Simulator()
    with (
        Listener(broker) as listener,
        Daemon(config, program=(sys.executable, "-c", IMPATIENT)) as daemon,
    ):

        def worker_after_more_signal():
            send(listener, "pump", pump.frames(1, RPM))
            return daemon.status()["worker_pid"]

        worker = psutil.Process(wait_until(worker_after_more_signal))
        assert worker.nice() == min(19, os.nice(0) + 10)
        worker.send_signal(misfortune)
        before = daemon.status()["windows"]
        send(listener, "pump", pump.frames(2, RPM))
        wait_until(lambda: daemon.status()["windows"] > before)
        daemon.wait_for_log(f"the re-adaptation worker {message}")
        assert not worker.is_running()

        successor = psutil.Process(wait_until(worker_after_more_signal))
        daemon.kill()
        wait_until(lambda: not successor.is_running() or successor.status() == "zombie")


def test_the_worker_adapts_then_goes_and_rollback_undoes_its_work(broker, tmp_path):
    config = write_config(tmp_path, broker.url, [PUMP | {"adaptation_seconds": 70}])
    pump = Simulator()
    with Listener(broker) as listener, Daemon(config) as daemon:
        send(listener, "pump", pump.frames(40, RPM))
        daemon.wait_for_state("pump", "healthy")
        assert "none to roll back" in rotorwatch("rollback", "pump", "--config", config).stderr
        send(listener, "pump", pump.frames(45, RPM, [Fault("outer_race")]))
        wait_until(lambda: daemon.status("pump")["readaptations"])
        daemon.command("rollback", "pump")
        rounds = daemon.status("pump")["readaptations"]
        assert [entry["outcome"] for entry in rounds] == ["accepted", "rolled_back"]
        shown = daemon.command("status", "pump")
        assert all(entry["reason"] in shown for entry in rounds)
        wait_until(lambda: not psutil.Process(daemon.process.pid).children())


def test_health_and_metrics_are_served_to_loopback_names_only(broker, tmp_path):
    name = 'p"}\\ <b>%s ü'
    with Listener(broker) as listener, Daemon(write_config(tmp_path, broker.url)) as daemon:
        send(listener, name, Simulator().frames(2, RPM))
        wait_until(lambda: listener.received(f"/{name}/diagnosis"))
        url = daemon.status()["web_url"]
        assert url.startswith("http://127.0.0.1:")
        assert json.loads(get(url + "health")[1]) == {"status": "ok", "problems": {}}
        families = {f.name: f for f in text_string_to_metric_families(get(url + "metrics")[1])}
        states = [s.labels for s in families["rotorwatch_sensor_state"].samples if s.value]
        assert states == [{"sensor": name, "state": "learning"}]
        assert get(url + "metrics", Host="rebound.example")[0] == 403
        assert name in daemon.command("status")


def test_a_password_guards_every_page(broker, tmp_path):
    def basic(password):
        return "Basic " + base64.b64encode(f"rotorwatch:{password}".encode()).decode()

    (tmp_path / "password").write_text("pässword\n")
    config = write_config(tmp_path, broker.url, web={"port": 0, "password_file": "password"})
    with Daemon(config) as daemon:
        url = daemon.status()["web_url"]
        answers = Counter(
            (password, get(url + page, Authorization=basic(password))[0])
            for password in ("pässword", "wrong")
            for page in ("", "health", "metrics")
        )
        assert answers == {("pässword", 200): 3, ("wrong", 401): 3}
        assert get(url)[0] == 401
