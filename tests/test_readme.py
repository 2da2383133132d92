"""The README, followed as a new user would."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from rotorwatch_offline.simulator import write_dataset
from tests.support.daemon import ROTORWATCH, Daemon

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", ROOT / "edge_models" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def follow(heading, folder):
    """What each of a section's commands prints. `run` is left to the caller."""
    section = README.split(f"## {heading}\n")[1].split("\n## ")[0]
    for line in re.findall(r"^rotorwatch (?!run)(.*)", section, re.MULTILINE):
        result = subprocess.run(
            [ROTORWATCH, *shlex.split(line)], cwd=folder, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        yield result.stdout


@pytest.fixture
def folder(tmp_path):
    write_dataset(tmp_path, target_speeds=(1650,))
    shutil.copy(tmp_path / "outer_race_1500.wav", tmp_path / "pump.wav")
    return tmp_path


def test_diagnosing_a_file(folder):
    (verdict,) = follow("Diagnose a file", folder)
    assert "outer race" in verdict.lower()
    assert "Envelope spectrum" in (folder / "pump.html").read_text("utf-8")


def test_training_a_model(folder):
    _, verdict = follow("Train a model", folder)
    assert "outer race" in verdict.lower()


def test_watching_a_sensor(folder, broker):
    config = folder / "rotorwatch.toml"
    (text,) = re.findall(r"```toml\n(.*?)```", README, re.DOTALL)
    config.write_text(text.replace("mqtt://127.0.0.1:1883", broker.url))
    with Daemon(config) as daemon:
        commands = follow("Watch a sensor", folder)
        _check, _replay = next(commands), next(commands)
        daemon.wait_for_state("pump", "alarm")
        assert "outer" in next(commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
