"""Installs rotorwatch as users do, away from the checkout. Needs pip's index and Mosquitto.

pytest .ci/test_installs.py
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rotorwatch_offline.simulator import write_dataset
from tests.support.broker import Listener, Mosquitto, wait_until

pytestmark = pytest.mark.timeout(1200)

CHECKOUT = Path(__file__).parents[1]
CONFIG = """
state_dir = "state-{name}"
mqtt.url = "{url}"

[[sensors]]
topic = "vibration/{name}"
bearing = "6205"
{model}
"""


class Install:
    """A fresh environment in `folder`, which is also where its commands run."""

    def __init__(self, folder):
        self.folder = folder
        self.options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": ""}, "text": True}
        subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)

    def start(self, program, *arguments, **options):
        command = [self.folder / "env" / "bin" / program, *arguments]
        return subprocess.Popen(command, **self.options, **options)

    def run(self, *command):
        """The exit status, and all that it printed."""
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output, _ = process.communicate()
        return process.returncode, output

    def check(self, *command):
        status, output = self.run(*command)
        assert status == 0, output
        return output

    def diagnosed_live(self, broker, name, recording, model=""):
        """The labels that the daemon publishes for a recording."""
        config = self.folder / f"{name}.toml"
        config.write_text(CONFIG.format(name=name, url=broker.url, model=model))
        with Listener(broker, f"rotorwatch/{name}/diagnosis") as listener:
            daemon = self.start("rotorwatch", "run", "--config", config)
            try:
                replay = [
                    "replay",
                    recording,
                    "--config",
                    config,
                    "--sensor",
                    name,
                    "--rpm",
                    "1650",
                ]
                # What is published before the daemon has subscribed is lost.
                wait_until(lambda: self.check("rotorwatch", *replay) and listener.received())
            finally:
                daemon.terminate()
            assert daemon.wait() == 0
            return {diagnosis["label"] for diagnosis in listener.received()}


@pytest.fixture
def broker():
    with Mosquitto() as running:
        yield running


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_trains_and_runs(source, broker, tmp_path):
    install = Install(tmp_path)
    # Older versions of pip take a URL without a host for a path.
    url = "git+" + CHECKOUT.as_uri().replace("file://", "file://localhost")
    if source == "wheel":
        install.check("pip", "wheel", "--no-deps", CHECKOUT)
        url = next(tmp_path.glob("*.whl")).as_uri()
    manifest = write_dataset(tmp_path / "recordings", (1500, 1800), (1650,), seconds=3)
    faulty = manifest.with_name("outer_race_1650.wav")

    install.check("pip", "install", "--no-compile", f"rotorwatch @ {url}")
    installed = {line.split("==")[0] for line in install.check("pip", "freeze").split()}
    assert installed & {"onnxruntime", "scikit-learn", "onnx", "skl2onnx"} == {"onnxruntime"}
    assert install.diagnosed_live(broker, "shipped", faulty) == {"outer_race"}
    status, refusal = install.run("rotorwatch", "train", manifest, "--out", "pump.rwm")
    assert (status, "[offline]" in refusal, "Traceback" in refusal) == (1, True, False)

    install.check("pip", "install", "--no-compile", f"rotorwatch[offline] @ {url}")
    install.check("rotorwatch", "train", manifest, "--out", "pump.rwm")
    assert install.diagnosed_live(broker, "own", faulty, 'model = "pump.rwm"') == {"outer_race"}
