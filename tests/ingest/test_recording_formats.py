import sys
import tracemalloc

import h5py
import nptdms
import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import pyuff
import scipy.io
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from rotorwatch.errors import InputError
from rotorwatch.ingest.recordings import open_recording

RATE = 12800
SIGNAL = (np.random.default_rng(0).normal(size=(2, 400)) / 5).round(4)
X, Y = SIGNAL
TIMES = np.arange(400) / RATE


def write_wav(path):
    soundfile.write(path, SIGNAL.T, RATE, "FLOAT")


def write_npz(path):
    np.savez(path, x=X, y=Y[:, None], fs=RATE, rpm=1500, unit="g")


def write_npy(path):
    np.save(path, np.column_stack([TIMES, X, Y]))


def write_mat(path):
    bearing = {"sr": RATE, "gs": SIGNAL.T, "notes": np.array(["a", 1], object)}
    scipy.io.savemat(path, {"bearing": bearing, "X097RPM": 1500, "units": "g"})


def write_mat73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("run").attrs["MATLAB_class"] = np.bytes_("struct")
        for name, value in {"run/x": X[None], "run/y": Y[None], "Fs": [[float(RATE)]]}.items():
            file.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_parquet(path):
    stamps = np.datetime64("2026-01-01") + (TIMES * 1e9).round().astype("m8[ns]")
    table = pyarrow.table({"at": stamps, "x [g]": X, "y [g]": Y, "site": ["north"] * 400})
    pyarrow.parquet.write_table(table.replace_schema_metadata({"rpm": "1500"}), path)


def write_xlsx(path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Speed", 1500, "rpm"])
    sheet = workbook.create_sheet("Data")
    for row in [["Pump 7"], [], ["Time [s]", "x [g]", "y [g]"], *zip(TIMES, X, Y, strict=True)]:
        sheet.append(row)
    workbook.save(path)


def write_tdms(path):
    properties = {"wf_increment": 1 / RATE, "unit_string": "g"}
    channels = [nptdms.ChannelObject("Run", *pair, properties) for pair in [("x", X), ("y", Y)]]
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment([nptdms.RootObject({"Speed": 1500}), *channels])


def write_uff(path):
    for name, data in ("x", X), ("y", Y):
        record = pyuff.prepare_58(
            binary=0,
            func_type=1,
            rsp_ent_name=name,
            rsp_node=1,
            rsp_dir=1,
            ref_node=1,
            ref_dir=1,
            data=data,
            x=TIMES,
            abscissa_spacing=1,
            abscissa_spec_data_type=17,
            ordinate_spec_data_type=12,
            orddenom_spec_data_type=0,
            ordinate_axis_units_lab="g",
        )
        pyuff.UFF(str(path)).write_sets(record, "add")


def write_lvm(path, second_start="00,015625"):
    text = "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t,\nX_Columns\tNo\n"
    for start, rows in ("00", SIGNAL.T[:200]), (second_start, SIGNAL.T[200:]):
        text += (
            f"\t\nChannels\t2\t\t\nDate\t2026/01/01\t2026/01/01\t\nTime\t00:00:{start}\t00:00:{start}\t\n"
            "Y_Unit_Label\tg\tg\t\nX0\t0\t0\t\nDelta_X\t7,8125E-5\t7,8125E-5\t\n"
            "***End_of_Header***\t\t\t\nX_Value\tx\ty\tComment\n"
        ) + "".join(f"\t{x}\t{y}\n".replace(".", ",") for x, y in rows)
    path.write_text(text)


FORMATS = {
    "a.WAV": (write_wav, ("0", "1"), None, None),
    "a.npz": (write_npz, ("x", "y"), "g", 1500),
    "a.npy": (write_npy, ("1", "2"), None, None),
    "a.mat": (write_mat, ("0", "1"), "g", 1500),
    "v73.mat": (write_mat73, ("x", "y"), None, None),
    "a.parquet": (write_parquet, ("x", "y"), "g", 1500),
    "a.xlsx": (write_xlsx, ("x", "y"), "g", 1500),
    "a.tdms": (write_tdms, ("x", "y"), "g", 1500),
    "a.uff": (write_uff, ("x", "y"), "g", None),
    "a.lvm": (write_lvm, ("x", "y"), "g", None),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for name, (write, *_) in FORMATS.items():
        write(folder / name)
    return folder


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_its_samples_rate_names_unit_and_speed(folder, name):
    before = set(folder.iterdir())
    recording = open_recording(folder / name)
    [frame] = recording.frames()
    assert (recording.channel_names, frame.unit, frame.rpm) == FORMATS[name][1:]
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


def test_lvm_segments_that_do_not_follow_each_other_stay_apart(tmp_path):
    write_lvm(tmp_path / "a.lvm", second_start="30")
    frames = open_recording(tmp_path / "a.lvm").frames()
    assert [(f.time, f.samples.shape) for f in frames] == [
        (1767225600, (2, 200)),
        (1767225630, (2, 200)),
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
        open_recording(folder / "a.tdms")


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
