import json
import os
import sys
import tracemalloc

import numpy as np
import pytest
import scipy.io
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from rotorwatch.errors import InputError
from rotorwatch.ingest.recordings import open_recording
from tests.support.recording_files import RATE, WRITERS, write_lvm

SIGNAL = (np.random.default_rng(0).normal(size=(2, 400)) / 5).round(4)
X, Y = SIGNAL


FORMATS = {
    "plain.csv": (("x", "y"), "g", None),
    "stamped.csv": (("x", "y"), None, None),
    "float.WAV": (("0", "1"), None, None),
    "named.npz": (("x", "y"), "g", 1500),
    "matrix.npy": (("1", "2"), None, None),
    "frame.json": (("0", "1"), "g", 1500),
    "struct.mat": (("0", "1"), "g", 1500),
    "v73.mat": (("x", "y"), None, None),
    "table.parquet": (("x", "y"), "g", 1500),
    "sheets.xlsx": (("x", "y"), "g", 1500),
    "run.tdms": (("x", "y"), "g", 1500),
    "ascii.uff": (("x", "y"), "g", None),
    "segments.lvm": (("x", "y"), "g", None),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for name, write in WRITERS.items():
        write(folder / name, SIGNAL)
    return folder


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_its_samples_rate_names_unit_and_speed(folder, name):
    before = set(folder.iterdir())
    recording = open_recording(folder / name)
    [frame] = recording.frames()
    assert (recording.channel_names, frame.unit, frame.rpm) == FORMATS[name]
    assert frame.sample_rate == RATE
    np.testing.assert_allclose(frame.samples, SIGNAL, atol=1e-7)
    assert set(folder.iterdir()) == before


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=10)
@given(share=st.floats(0, 0.99))
def test_a_file_that_is_cut_short_is_refused_or_gives_what_it_still_holds(folder, name, share):
    content = (folder / name).read_bytes()
    (folder / f"cut-{name}").write_bytes(content[: int(share * len(content))])
    try:
        samples = np.hstack([f.samples for f in open_recording(folder / f"cut-{name}").frames()])
    except InputError:
        return
    channels, length = samples.shape
    np.testing.assert_allclose(samples[:, :-1], SIGNAL[:channels, : length - 1], atol=1e-7)


@pytest.mark.parametrize("name", FORMATS)
def test_a_files_name_need_not_be_utf_8(folder, tmp_path, name):
    path = tmp_path / (os.fsdecode("Lüfter ".encode("latin-1")) + name)
    path.write_bytes((folder / name).read_bytes())
    np.testing.assert_allclose(next(open_recording(path).frames()).samples, SIGNAL, atol=1e-7)


def test_a_word_of_a_channels_name_finds_it(tmp_path):
    variables = {"X097_DE_time": X[:, None], "X097_FE_time": Y[:, None], "X097RPM": 1796}
    scipy.io.savemat(tmp_path / "97.mat", variables)
    [frame] = open_recording(tmp_path / "97.mat", RATE, channels=["FE", "de"]).frames()
    assert frame.rpm == 1796
    np.testing.assert_allclose(frame.samples, [Y, X], atol=1e-7)


def test_a_struct_for_each_channel_gives_its_own_name_and_unit(tmp_path):
    channels = [("force", "N", Y[:25]), ("phase_current_1", "A", Y), ("vibration_1", "", X)]
    structs = np.array(channels, [(field, "O") for field in ("Name", "Unit", "Data")])
    scipy.io.savemat(tmp_path / "a.mat", {"run": {"Y": structs}})
    recording = open_recording(tmp_path / "a.mat", RATE)
    assert (recording.channel_names, recording.unit) == (("vibration_1",), None)
    np.testing.assert_allclose(next(recording.frames()).samples, [X], atol=1e-7)


def test_a_null_in_a_json_file_is_refused_with_its_place(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"x": [*X], "y": [None, *Y[1:]]}))
    with pytest.raises(InputError, match="sample 0 of channel 1 is nan"):
        list(open_recording(tmp_path / "a.json", RATE).frames())


def test_lvm_segments_that_do_not_follow_each_other_stay_apart(tmp_path):
    write_lvm(tmp_path / "a.lvm", SIGNAL, gap=30)
    frames = open_recording(tmp_path / "a.lvm").frames()
    assert [(f.time, f.samples.shape) for f in frames] == [
        (1767225600, (2, 200)),
        (1767225630.015625, (2, 200)),
    ]


def test_several_recordings_in_one_file_are_listed_and_can_be_chosen(tmp_path):
    runs = {"idle": {"x": X, "fs": 1000}, "loaded": {"x": Y, "fs": 2000}}
    scipy.io.savemat(tmp_path / "a.mat", runs)
    with pytest.raises(
        InputError, match=r"several recordings.*--channels.*0 'idle/x'.*1 'loaded/x'"
    ):
        open_recording(tmp_path / "a.mat")
    [frame] = open_recording(tmp_path / "a.mat", channels=["loaded/x"]).frames()
    assert frame.sample_rate == 2000
    np.testing.assert_allclose(frame.samples, [Y], atol=1e-7)


def test_pickled_objects_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([{"a": 1}] * 10))
    with pytest.raises(InputError, match=r"not a readable \.npz file"):
        open_recording(tmp_path / "a.npz")


def test_a_missing_library_names_the_extra(folder, monkeypatch):
    monkeypatch.delitem(sys.modules, "rotorwatch.ingest.readers.tdms", raising=False)
    monkeypatch.setitem(sys.modules, "nptdms", None)
    with pytest.raises(InputError, match=r"needs nptdms.*\[formats\]"):
        open_recording(folder / "run.tdms")


def test_a_long_wav_is_read_in_bounded_memory(tmp_path):
    minute = np.random.default_rng(0).integers(-999, 999, 720_000, dtype="i2")
    soundfile.write(tmp_path / "a.wav", np.tile(minute, 10), 12000)
    open_recording(tmp_path / "a.wav")
    tracemalloc.start()
    length = sum(frame.samples.shape[1] for frame in open_recording(tmp_path / "a.wav").frames())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 7_200_000
    assert peak < 3_000_000


@pytest.mark.parametrize(
    ("name", "options", "expected", "first_sample"),
    [
        (
            "2004.02.16.14.32.39",
            {"sample_rate": 20480},
            (("0", "1", "2", "3"), 20480, 20480, None, None),
            [0.071, 0.061, 0.034, -0.007],
        ),
        ("acc_00100.csv", {}, (("4", "5"), 2560, 25600, None, None), [-0.254, -0.057]),
        (
            "cooling tower pump.tdms",
            {},
            (("MIH", "MIA", "MIV"), 10000, 5000, "g", 3600),
            [0.039409, -0.316085, -0.180440],
        ),
        (
            "long_single_header_multi_ch.lvm",
            {},
            (("F", "m_1", "m_2"), 16384, 1024, "g", None),
            [0.05253, 0.234571 / 9.80665, 0.24444 / 9.80665],
        ),
        ("Sample_UFF58b_bin.uff", {}, (("Mic 01",), 79292, 65536, "Pa", None), [-0.0147553]),
        (
            "time-history-not-all-columns-filled.uff",
            {},
            (("1x",), 13, 20000, "m/s²", None),
            [-3.81956],
        ),
    ],
)
def test_instruments_own_files_are_read_rightly(shared_data, name, options, expected, first_sample):
    found = open_recording(shared_data / "formats" / name, **options)
    assert (found.channel_names, found.length, found.sample_rate, found.unit, found.rpm) == expected
    np.testing.assert_allclose(next(found.frames()).samples[:, 0], first_sample, rtol=1e-5)


def test_a_power_spectral_density_is_refused_for_what_it_is(shared_data):
    with pytest.raises(InputError, match=r"power spectral density \(PSD\), not a waveform"):
        open_recording(shared_data / "formats" / "sample_dataset58_psd.uff")
