"""From recordings to diagnoses and back to a new model, by the commands and a broker alone."""

import csv
import json
import shutil

import numpy as np
import soundfile

from rotorwatch.ingest.recordings import open_recording
from rotorwatch.model.inference import load_model
from rotorwatch_models import BEARING_MODEL
from rotorwatch_offline.simulator import Fault, Simulator, write_dataset
from tests.support.broker import Listener, wait_until
from tests.support.daemon import PUMP, RPM, Daemon, rotorwatch, send, write_config


def succeed(*arguments):
    result = rotorwatch(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_live_against_diagnose(broker, folder, manifest, unseen, machine):
    """`unseen` is a recording for each label; `machine` is in the config's words."""
    model = folder / "model.rwm"
    succeed("train", manifest, "--out", model)
    options = [
        word for key, value in machine.items() for word in (f"--{key.replace('_', '-')}", value)
    ]
    lines = succeed("diagnose", *unseen.values(), "--model", model, "--json", *options).splitlines()
    offline = {
        label: json.loads(line)["windows"] for label, line in zip(unseen, lines, strict=True)
    }

    sensors = [{"topic": "vibration/{sensor}", "model": str(model), "report_seconds": 0, **machine}]
    config = write_config(folder, broker.url, sensors)
    with Listener(broker) as listener, Daemon(config) as daemon:
        for label, path in unseen.items():
            succeed("replay", path, "--config", config, "--sensor", label, "--fast")
        total = sum(map(len, offline.values()))
        wait_until(lambda: len(listener.received("/diagnosis")) >= total)
        assert daemon.stop() == 0
    live = {
        label: [d["label"] for d in listener.received(f"/{label}/diagnosis")] for label in unseen
    }
    assert live == offline
    assert np.mean([said == label for label in live for said in live[label]]) >= 0.99


def test_a_model_trained_on_simulated_speeds_names_faults_live_at_another(broker, tmp_path):
    manifest = write_dataset(tmp_path / "train", target_speeds=(2100,))
    write_dataset(tmp_path / "unseen", speeds=(2100,), seed=99)
    unseen = {path.stem.removesuffix("_2100"): path for path in (tmp_path / "unseen").glob("*.wav")}
    check_live_against_diagnose(
        broker, tmp_path, manifest, unseen, {"rpm": 2100, "bearing": "6205"}
    )


def test_a_model_trained_on_uestc_names_faults_live_at_1400_rpm(shared_data, mosquitto, tmp_path):
    with (shared_data / "uestc" / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    unseen = {}
    for row in rows:
        row["path"] = shared_data / "uestc" / row["path"]
        if row["rpm"] == "1400":
            # The first half is the unlabelled target, and the second is never seen in training.
            frames = open_recording(row["path"], 20000, channels=["Data"]).frames()
            signal = np.concatenate([frame.samples[0] for frame in frames])
            first, second = (tmp_path / f"{row['label']}-{half}.wav" for half in (1, 2))
            for path, half in zip((first, second), np.array_split(signal, 2), strict=True):
                soundfile.write(path, half, 20000, "FLOAT")
            unseen[row["label"]] = second
            row.update(path=first, label="", channels="")
    manifest = tmp_path / "manifest.csv"
    with manifest.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    machine = {"rpm": 1400, "bpfo": 3.05, "bpfi": 4.95, "bsf": 1.99}
    check_live_against_diagnose(mosquitto, tmp_path, manifest, unseen, machine)


def test_from_commissioning_through_a_corrected_alarm_to_a_better_model(broker, tmp_path):
    model, export = tmp_path / "pump.rwm", tmp_path / "plant.rwx"
    shutil.copy(BEARING_MODEL, model)
    sensors = [PUMP | {"model": str(model)}]
    pump, fault, sent = Simulator(), [Fault("unbalance")], []

    def run_for(seconds, faults=()):
        sent.extend(frames := list(pump.frames(seconds, RPM, faults)))
        send(listener, "pump", frames)
        wait_until(lambda: daemon.status("pump")["counts"]["frames"] == len(sent))
        return daemon.status("pump")["monitor"]

    with (
        Listener(broker) as listener,
        Daemon(write_config(tmp_path, broker.url, sensors)) as daemon,
    ):
        assert run_for(40)["state"] == "healthy"

        # The shipped model knows only bearings, so this is a change that it cannot name.
        first = run_for(60, fault)
        assert (first["state"], first["fault"]) == ("warning", None)
        daemon.command("ack", "pump", "--shelve-hours", "8")
        daemon.command("feedback", "pump", " Unbalance")
        assert "shelved, operator says unbalance" in daemon.command("status")

        daemon.command("export", export)
        succeed("retrain", export, "--model", model, "--out", tmp_path / "next.rwm")
        (tmp_path / "next.rwm").replace(model)
        daemon.wait_for_log("model installed")
        installed = run_for(5, fault)
        assert installed["model_version"] == load_model(model).version
        assert installed["alarm"]["id"] == first["alarm"]["id"]
        assert installed["baseline_mmpe"] == first["baseline_mmpe"]

        daemon.command("rebaseline", "pump", "--reason", "rotor balanced")
        repaired = run_for(40)
        assert (repaired["state"], repaired["alarm"]) == ("healthy", None)
        assert [alarm["feedback"] for alarm in repaired["past_alarms"]] == ["unbalance"]

        again = run_for(20, fault)
        assert (again["state"], again["fault"]) == ("alarm", "unbalance")
        daemon.command("export", "--out", export)
        assert daemon.stop() == 0
        wait_until(lambda: len(listener.received("/availability")) == 2)
        assert sum(d["windows"] for d in listener.received("/diagnosis")) == len(sent)
        kinds = [event["kind"] for event in listener.received("/event")]
        assert [k for k in kinds if k not in ("change", "escalation")] == [
            "ack",
            "feedback",
            "rebaseline",
        ]

    model.unlink()
    spare = write_config(tmp_path / "spare", broker.url, sensors)
    succeed("restore", export, "--config", spare)
    with Daemon(spare) as daemon:
        restored = daemon.status("pump")["monitor"]
    kept = ("state", "alarm", "past_alarms", "regimes", "model_version")
    assert {key: restored[key] for key in kept} == {key: again[key] for key in kept}
