"""The unit file, and the daemon under the rights that it gives."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from rotorwatch_offline.simulator import Simulator
from tests.support.broker import Listener
from tests.support.daemon import ROTORWATCH, RPM, Daemon, send, write_config

CHECKOUT = Path(__file__).parents[2]
UNIT = CHECKOUT / "deploy" / "rotorwatch.service"
MAIN = "from rotorwatch.cli import main; main()"
DAEMON, OPERATOR, STRANGER = (
    {"user": 64001, "group": 64001, "extra_groups": []},
    {"user": 64002, "group": 64002, "extra_groups": [64001]},
    {"user": 64003, "group": 64003, "extra_groups": []},
)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")
def test_the_unit_is_valid_and_its_exposure_is_at_most_2(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/rotorwatch/bin/rotorwatch", ROTORWATCH))
    verified = run("systemd-analyze", "verify", unit)
    assert (verified.returncode, UNIT.name in verified.stderr) == (0, False), verified.stderr
    scored = run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    assert scored.returncode == 0, scored.stdout


@pytest.fixture
def installed():
    """A folder with a copy of the gateway's packages, and how other users run them."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    with TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for package in ("daemon/rotorwatch", "edge_models/rotorwatch_models"):
            shutil.copytree(CHECKOUT / package, folder / "lib" / Path(package).name)
        paths = f"{folder / 'lib'}:{sysconfig.get_path('purelib')}"
        options = {"env": {"PYTHONPATH": paths, "HOME": "/nonexistent"}, "cwd": "/"}
        # Root's own Python may lie in root's home.
        for python in (sys.executable, "/usr/bin/python3"):
            probe = run("env", python, "-c", "import onnxruntime", **options, **DAEMON)
            if probe.returncode == 0:
                yield folder, (python, "-c", MAIN), options
                return
    pytest.skip("other users cannot read this environment")


def test_it_runs_unprivileged_from_a_read_only_install_and_obeys_only_its_group(installed, broker):
    folder, program, options = installed
    config = write_config(folder, broker.url)
    for name, owner in (("state", DAEMON), ("home", OPERATOR)):
        (folder / name).mkdir(0o750)
        os.chown(folder / name, owner["user"], owner["group"])

    def command(user, *arguments):
        return run(*program, *arguments, "--config", config, **options, **user)

    with (
        Listener(broker) as listener,
        Daemon(config, program=program, **options, **DAEMON) as daemon,
    ):
        send(listener, "pump", Simulator().frames(40, RPM))
        daemon.wait_for_state("pump", "healthy")
        assert "healthy" in command(OPERATOR, "status").stdout
        assert "Wrote" in command(OPERATOR, "export", folder / "home" / "plant.rwx").stdout
        assert "permission denied" in command(STRANGER, "rebaseline", "pump").stderr
        assert daemon.stop() == 0
