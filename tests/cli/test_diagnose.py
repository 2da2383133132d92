import json
import re
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from rotorwatch.adaptation.settings import NoAdaptation
from rotorwatch.cli.diagnose import diagnose
from rotorwatch.errors import InputError
from rotorwatch.model.bundle import write_bundle
from rotorwatch_offline.loading import load_dataset
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.simulator import Fault, Simulator, write_dataset, write_recording
from rotorwatch_offline.training import train
from tests.support.browser import DESKTOP, PHONE, chromium, drawn_charts, visit
from tests.support.daemon import rotorwatch

MACHINE = {"rpm": 1500, "bearing": "6205", "unit": "g"}
OUTER_RACE = Fault("outer_race")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def verdicts(capsys):
    def run(*paths, **options):
        diagnose(list(paths), json=True, **MACHINE | options)
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


@pytest.fixture
def snapshots():
    """Six days of a bearing that fails on the fourth, named so that names do not sort by date."""
    Path("week").mkdir()
    for day, name in enumerate("fedcba", 1):
        faults = [Fault("outer_race", day / 6)] if day > 3 else []
        record(f"week/{name} 2026-03-0{day}.wav", *faults, seconds=1, seed=day)
    Path("week/README.md").write_text("Pump 4")
    return Path("week")


def record(name, *faults, seconds=2, rpm=1500, alter=np.asarray, **machine):
    frame = Simulator(**machine).frame(seconds, rpm, faults)
    return write_recording(Path(name), replace(frame, samples=alter(frame.samples)))


def test_the_command_prints_a_json_line_for_each_file_and_goes_past_a_bad_one():
    files = [record("a.wav"), "missing.wav", record("b.wav", OUTER_RACE)]
    geometry = ["--bpfo", 3.585, "--bpfi", 5.415, "--bsf", 2.357, "--gear-mesh", "23|11.5"]
    signal = ["--sample-rate", 12000, "--rpm", 1500, "--channels", "0", "--unit", "g"]

    result = rotorwatch("diagnose", *files, "--json", *geometry, *signal)

    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["file"], line["label"], line["windows"]) for line in lines] == [
        ("a.wav", "healthy", ["healthy"] * 12),
        ("b.wav", "outer_race", ["outer_race"] * 12),
    ]
    assert all(0.9 < line["confidence"] <= 1 for line in lines)
    assert result.stderr == "rotorwatch: missing.wav: No such file or directory\n"
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("fault", "hertz"), [("outer_race", 89.6), ("inner_race", 135.4), ("ball", 117.8)]
)
def test_a_fault_comes_with_its_line(verdicts, fault, hertz):
    [verdict] = verdicts(record("a.wav", Fault(fault)))

    line = verdict["evidence"][0]
    assert (verdict["label"], verdict["state"], line["harmonics"]) == (fault, "alarm", 3)
    assert line["frequency_hz"] == pytest.approx(hertz, abs=0.5)


@pytest.mark.parametrize(
    ("recording", "label", "cause"),
    [
        ({"rpm": 0}, "stopped", "at rest"),
        ({"alter": np.zeros_like}, "sensor_fault", "flat"),
        ({"alter": lambda x: x.clip(-0.1, 0.1)}, "sensor_fault", "clipped"),
        ({"alter": lambda x: x.round()}, "sensor_fault", "rounded"),
    ],
)
def test_an_unusable_recording_gets_its_cause_and_no_verdict(verdicts, recording, label, cause):
    [verdict] = verdicts(record("a.wav", OUTER_RACE, **recording))

    assert (verdict["label"], verdict["state"], verdict["confidence"]) == (label, label, 0)
    assert cause in verdict["notes"][0]


@pytest.mark.parametrize(
    ("faults", "rpm", "label", "state", "note"),
    [
        ([OUTER_RACE], 1500, "outer_race", "alarm", "a faint fault may be missed"),
        ([], 1500, "healthy", "healthy", "a faint fault may be missed"),
        ([Fault("cage", 3)], 1500, "unknown", "warning", "too short to name a fault"),
        ([], 300, "unknown", "unknown", "faults cannot be named"),
    ],
)
def test_a_short_recording_says_as_much_as_it_shows(verdicts, faults, rpm, label, state, note):
    [verdict] = verdicts(record("a.wav", *faults, seconds=0.3, rpm=rpm), rpm=rpm)

    assert (verdict["label"], verdict["state"]) == (label, state)
    assert note in verdict["notes"][-1]


@pytest.mark.parametrize("gain", [1e-9, 1e9])
def test_the_scale_of_a_recording_without_a_unit_does_not_matter(verdicts, gain):
    files = [record(f"{len(f)}.wav", *f, alter=lambda x: gain * x) for f in ([], [OUTER_RACE])]

    assert [one["label"] for one in verdicts(*files, unit=None)] == ["healthy", "outer_race"]


def test_healthy_says_which_faults_had_no_frequency(verdicts):
    [verdict] = verdicts(record("a.wav"), bearing=None, bpfo=3.585)

    assert verdict["notes"][0].startswith("inner race and ball faults were not looked for")


def test_a_stop_within_a_recording_is_left_out(verdicts):
    stop = Simulator().frame(6, 0).samples
    [verdict] = verdicts(record("a.wav", OUTER_RACE, alter=lambda x: np.hstack([stop, x])))

    assert (verdict["label"], verdict["state"]) == ("outer_race", "alarm")
    assert verdict["confidence"] > 0.9
    assert set(verdict["windows"][:36]) == {"stopped"}


def test_a_fault_in_the_lesser_part_of_a_recording_is_pointed_out(verdicts):
    sound = Simulator().frame(8, 1500).samples
    [verdict] = verdicts(
        record("a.wav", OUTER_RACE, seconds=4, alter=lambda x: np.hstack([sound, x]))
    )

    assert (verdict["label"], verdict["state"]) == ("healthy", "warning")
    assert any("of the windows show outer race" in note for note in verdict["notes"])


def test_a_trained_model_is_used_and_clipping_is_seen_before_resampling(verdicts):
    states = {"healthy": [], "loose": [Fault("looseness")]}
    manifest = write_dataset(Path("set"), (1400, 1600), states=states, seconds=2)
    write_bundle(train(load_dataset(read_manifest(manifest)), NoAdaptation()), Path("m.rwm"))
    loose = record("a.wav", Fault("looseness"), seed=1)
    clipped = record("b.wav", sample_rate=20_000, alter=lambda x: x.clip(-0.06, 0.06))

    found = verdicts(loose, clipped, model=Path("m.rwm"))

    assert [verdict["label"] for verdict in found] == ["loose", "sensor_fault"]


def test_a_baseline_shows_a_change_that_the_model_does_not_know(verdicts):
    files = [record("a.wav", seed=1), record("b.wav", Fault("unbalance"), seed=2)]

    found = verdicts(*files, baseline=record("healthy.wav"))

    assert [(one["state"], one["hint"]) for one in found] == [
        ("healthy", None),
        ("warning", "unbalance"),
    ]


def test_a_baseline_may_be_short_and_from_another_speed(verdicts):
    baseline = record("healthy.wav", seconds=1, rpm=1800)

    [verdict] = verdicts(record("a.wav", seed=1), baseline=baseline, baseline_rpm=1800)

    assert (verdict["state"], verdict["notes"]) == ("healthy", [])


def test_a_change_is_shown_where_the_rate_is_too_low_to_name_a_fault(verdicts):
    slow = {"seconds": 10, "sample_rate": 1000}
    baseline = record("healthy.wav", **slow)

    [verdict] = verdicts(record("a.wav", Fault("unbalance"), seed=1, **slow), baseline=baseline)

    assert [verdict[key] for key in ("label", "state", "hint")] == [
        "unknown",
        "warning",
        "unbalance",
    ]


def test_a_recording_far_below_its_baseline_is_stopped_unless_it_shows_a_line(verdicts):
    faint = record("b.wav", OUTER_RACE, alter=lambda x: x / 300)

    found = verdicts(record("a.wav", rpm=0), faint, baseline=record("healthy.wav"), unit=None)

    assert [verdict["label"] for verdict in found] == ["stopped", "outer_race"]


def test_a_faulty_baseline_does_not_hide_the_fault(verdicts):
    [verdict] = verdicts(record("a.wav", OUTER_RACE, seed=1), baseline=record("b.wav", OUTER_RACE))

    assert (verdict["label"], verdict["state"]) == ("outer_race", "alarm")
    assert verdict["notes"] == ["the baseline was not used, as it shows a fault: outer race"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": Path("flat.wav")}, "flat.wav: it cannot be a baseline: channel 0 is flat"),
        ({"report": Path("flat.wav")}, "must end in .html"),
        ({"report": Path("nowhere/a.html")}, "there is no folder nowhere"),
        ({"gear_mesh": "32;16"}, "--gear-mesh takes multiples of shaft speed"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(verdicts, options, message):
    with pytest.raises(InputError, match=message):
        verdicts(record("flat.wav", alter=np.zeros_like), **options)


@pytest.mark.parametrize(
    ("seconds", "options", "message"),
    [(2, {"rpm": None}, "a.wav: the model needs the shaft speed"), (0.1, {}, "a.wav: too short")],
)
def test_a_file_that_cannot_be_diagnosed_is_named(verdicts, capsys, seconds, options, message):
    with pytest.raises(SystemExit):
        verdicts(record("a.wav", seconds=seconds), **options)

    assert message in capsys.readouterr().err


def test_the_verdict_shows_a_files_name_as_text(capsys):
    diagnose([record("[bold]a\x1b[2J.wav", OUTER_RACE)], **MACHINE)

    first, second, *_ = capsys.readouterr().out.splitlines()
    assert first.startswith("[bold]a\\x1b[2J.wav: Outer race fault (")
    assert "envelope spectrum" in second


def test_a_folder_of_dated_snapshots_shows_the_trend(snapshots, capsys):
    diagnose([snapshots], **MACHINE)

    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[4] for line in lines[1:7]] == ["Healthy"] * 3 + ["Outer"] * 3
    assert lines[9].startswith("Outer race fault since 2026-03-04 00:00:00 UTC")


def test_memory_does_not_grow_with_the_length_of_a_recording(verdicts):
    def peak(seconds):
        path = record(f"{seconds}.wav", seconds=seconds)
        tracemalloc.start()
        try:
            verdicts(path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(200) < 1.2 * peak(50)


def test_the_report_draws_the_trend_and_the_evidence(snapshots):
    report = Path("report.html").absolute()
    diagnose([snapshots], baseline=record("healthy.wav"), report=report, **MACHINE)
    trend = ["Envelope lines", "Probability of a fault", "Level", "Velocity"]
    evidence = ["Envelope spectrum", "Velocity spectrum", "Waveform", "Permutation entropy (MMPE)"]

    with chromium() as browser:
        for width in (DESKTOP, PHONE):
            with visit(browser, report.as_uri(), width) as page:
                assert drawn_charts(page) == trend + 3 * evidence
                headlines = page.locator(".verdict h2").all_text_contents()
                assert headlines == ["Outer race fault"] * 3 + ["Healthy"]


def test_a_report_can_be_made_of_recordings_that_have_no_verdict():
    files = [
        record("flat.wav", alter=np.zeros_like),
        record("slow.wav", seconds=3, sample_rate=1000),
        Path("gone"),
    ]

    with pytest.raises(SystemExit):
        diagnose(files, report=Path("report.html"), **MACHINE)

    html = Path("report.html").read_text()
    assert all(text in html for text in ("Sensor fault", "No verdict", "gone: No such file"))


def test_the_manuals_commands_run(snapshots):
    record("pump.wav", OUTER_RACE)
    record("healthy.wav", seed=1)
    snapshots.rename("snapshots")
    manual = (Path(__file__).parents[2] / "docs" / "evidence.md").read_text()
    commands = re.findall(r"^rotorwatch (diagnose .*)", manual, re.MULTILINE)

    results = [rotorwatch(*shlex.split(command)) for command in commands]

    assert [result.returncode for result in results] == [0, 0, 0]
    assert all(re.search("outer.race", result.stdout, re.IGNORECASE) for result in results)


def test_a_resonance_at_another_speed_than_the_baselines_is_no_change(verdicts, shared_data):
    rig = shared_data / "hit-sm" / "SpectraQuest MFS dataset"
    options = {"baseline": rig / "Normal_900.mat", "baseline_rpm": 900, "unit": None}

    [verdict] = verdicts(rig / "Normal_600.mat", rpm=600, sample_rate=51200, **options)

    assert (verdict["state"], verdict["hint"]) == ("healthy", None)
