import gzip
import zipfile

import numpy as np
import pytest

from rotorwatch.errors import InputError
from rotorwatch.ingest.recordings import open_recording

RATE = 12800
SIGNAL = np.random.default_rng(0).normal(size=(2, 400)).round(4)
TIMES = np.arange(400) / RATE


def table(*columns, delimiter=",", form="{}"):
    return "".join(
        delimiter.join(map(form.format, row)) + "\n" for row in zip(*columns, strict=True)
    )


CLEAN = "time,x [g],y [g]\n" + table(TIMES, *SIGNAL)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="pump.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_recording(tmp_path / name, **options)

    return read


def samples_of(recording):
    return np.hstack([frame.samples for frame in recording.frames()])


SAME_RECORDING = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces and decimal commas": EUROPEAN.replace(";", "  "),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows code page": ("Pumpe Süd, 20 °C\n" + CLEAN).encode("cp1252"),
    "titles": "Pump 7,,\nExported,2026,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n", 30),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "closing remark": CLEAN + "End of export\n",
    "closing count": CLEAN + "End of data, 400 samples\n",
    "settings on one line": "# fs=12800, unit=g\nx,y\n" + table(*SIGNAL),
    "unit in a setting's name": "fs_kHz: 12.8\nRate: 25\nx [g],y [g]\n" + table(*SIGNAL),
    "unit in the time's name": "TimeUS,x [g],y [g]\n" + table((TIMES * 1e6).round(), *SIGNAL),
    "settings beside the units": "Rate,12800\nn,x [g],y [g],Start,Step\nSequence,,,-0.06,7e-5\n"
    + table(range(400), *SIGNAL),
    "row of units": "t,x,y\ns,g,g\n" + table(TIMES, *SIGNAL),
    "milliseconds": "Time (ms),x (g),y (g)\n" + table(TIMES * 1000, *SIGNAL),
    "rounded times": "time,x [g],y [g]\n" + table(TIMES.round(4), *SIGNAL),
    "time last": "x [g],y [g],time_us\n" + table(*SIGNAL, (TIMES * 1e6).round()),
    "index from pandas": ",time,x [g],y [g]\n" + table(range(400), TIMES, *SIGNAL),
    "rate in the titles": "# Sample rate: 12.8 kHz\n# x [g],y [g]\n" + table(*SIGNAL),
    "settings in cells": "Sampling frequency;12.800;Hz\nUnit;g\nx;y\n"
    + table(*SIGNAL, delimiter=";"),
    "timestamps": "stamp,x [g],y [g]\n"
    + table(np.datetime64("2026-01-01T23:59:59.99") + (TIMES * 1e6).astype("m8[us]"), *SIGNAL),
    "other quantities": "time,x [g],y [g],Temperature,note\n"
    + table(TIMES, *SIGNAL, SIGNAL[0] + 40, ["ok"] * 400),
}


@pytest.mark.parametrize("form", SAME_RECORDING)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    recording = read(SAME_RECORDING[form])
    assert (recording.sample_rate, recording.unit) == (RATE, "g")
    assert recording.channel_names == ("x", "y")
    np.testing.assert_array_equal(samples_of(recording), SIGNAL.astype("f4"))


@pytest.mark.parametrize(
    "content",
    [
        table(SIGNAL[0]),
        table(SIGNAL[0]).replace(".", ","),
        "Vibration\n" + table(SIGNAL[0]).replace(".", ","),
        "1,2\n" + table(TIMES, SIGNAL[0]),
        ",0\n" + table(range(400), SIGNAL[0]),
        table(range(1, 401), SIGNAL[0]),
        table(np.arange(400) % 256, SIGNAL[0]),
        table(TIMES, SIGNAL[0]),
        table(*SIGNAL[0][:, None]),
        table(SIGNAL[0], 5 * (np.arange(400) % 40 < 4) + SIGNAL[1] / 100, [7] * 400),
    ],
    ids=[
        "bare",
        "commas",
        "named",
        "numbered",
        "pandas",
        "index",
        "counter",
        "time",
        "row",
        "tacho",
    ],
)
def test_only_the_vibration_is_read_from_columns_without_names(read, content):
    recording = read(content, sample_rate=RATE)
    np.testing.assert_array_equal(samples_of(recording), SIGNAL[:1].astype("f4"))


def test_compressed_text_and_text_without_a_suffix_are_read(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("pump.txt", CLEAN)
        archive.writestr("__MACOSX/._pump.txt", b"\0")
    zipped, packed = open_recording(tmp_path / "a.zip"), read(gzip.compress(CLEAN.encode()), "a.gz")
    for recording in zipped, packed, read(CLEAN, "pump"):
        np.testing.assert_array_equal(samples_of(recording), SIGNAL.astype("f4"))


def test_channels_are_chosen_by_name_or_by_column_in_the_order_given(read):
    for channels in ["Y", "x [g]"], ["2", "1"], ["2.0", "1.0"]:
        recording = read(CLEAN, channels=channels)
        np.testing.assert_array_equal(samples_of(recording), SIGNAL[::-1].astype("f4"))


def test_a_gap_in_time_starts_a_new_stretch(read):
    recording = read("time,x\n" + table(TIMES + 60 * (np.arange(400) >= 100), SIGNAL[0]))
    frames = [(f.seq, round(f.time, 4), f.samples.shape[1]) for f in recording.frames()]
    assert frames == [(0, 0.0, 100), (2, 60.0078, 300)]


def test_a_speed_column_gives_each_frame_its_speed(read):
    recording = read(
        "time,x,Speed [Hz]\n-,g,-\n" + table(TIMES, SIGNAL[0], [20] * 200 + [30] * 200)
    )
    assert (recording.channel_names, recording.rpm) == (("x",), 1500)
    assert [frame.rpm for frame in recording.frames(200)] == [1200, 1800]


@pytest.mark.parametrize(
    ("heading", "value"),
    [("shaft_speed_hz", 25), ("Drehzahl [U/min]", 1500), ("Motor speed (rad/s)", 50 * np.pi)],
)
def test_a_speed_column_may_be_in_any_usual_unit(read, heading, value):
    recording = read(f"time,x,{heading}\n" + table(TIMES, SIGNAL[0], value + SIGNAL[1] / 1000))
    assert (recording.channel_names, round(recording.rpm)) == (("x",), 1500)


def test_a_rating_or_a_channels_name_is_not_taken_for_the_speed(read):
    recording = read("Max RPM,3600\nRPM,1490\ntime,run_1500rpm\n" + table(TIMES, SIGNAL[0]))
    assert (recording.channel_names, recording.rpm) == (("run_1500rpm",), 1490)


@pytest.mark.parametrize(
    "names", ["ax,gx", "Vibration,Voltage", "x,motor_temp", "x,oil pressure", "x,vib_rms"]
)
def test_other_quantities_are_told_from_vibration_by_their_names(read, names):
    recording = read(f"time,{names}\n" + table(TIMES, *SIGNAL))
    np.testing.assert_array_equal(samples_of(recording), SIGNAL[:1].astype("f4"))


def test_the_capture_time_comes_from_the_table_or_else_from_the_name(read):
    assert read(CLEAN, "pump_2026-01-01_00-00-30.csv").time == 1767225630
    assert read("Date: 2026-01-01T02:00:00+02:00\n" + CLEAN).time == 1767225600
    assert read("ts,x\n" + table(1767225600e3 + TIMES * 1e3, SIGNAL[0])).time == 1767225600
    assert read(CLEAN, "acc_00100.csv").time is None


def replacing_line(number, text):
    lines = CLEAN.splitlines()
    return "\n".join([*lines[: number - 1], text, *lines[number:]])


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "it is empty"),
        (bytes(range(256)), {}, "neither text nor"),
        ("time,x\n", {}, "no table of numbers"),
        (table(*SIGNAL), {}, "give --sample-rate"),
        (CLEAN, {"sample_rate": 48000}, "own sample rate is 12800 Hz, but 48000"),
        (CLEAN.replace("[g]", "[mm/s]"), {"unit": "g"}, "own unit is mm/s, but g"),
        ("de_x,de_y\n" + table(*SIGNAL), {"channels": ["de"]}, "several channels named 'de'"),
        (CLEAN, {"channels": ["0"]}, "column '0' holds time"),
        (
            CLEAN,
            {"channels": ["z"]},
            "no channel 'z'.*--channels.*1 'x .g.' .400 samples, g., 2 'y",
        ),
        (replacing_line(90, "#DIV/0!,1,1"), {}, "line 90 has '#DIV/0!' in column 0"),
        (CLEAN * 2, {}, "line 402 has 'time'"),
        (replacing_line(90, "0.1,#N/A,1"), {}, "line 90 has '#N/A' in column 1"),
        (replacing_line(2, "0.0,,1"), {}, "line 2 has nothing in column 1"),
        (replacing_line(401, "0.1,0.5"), {}, "line 401 has nothing in column 2"),
        (replacing_line(90, "0.0069,0,5,1"), {}, "line 90 has more cells"),
        (replacing_line(12, "0.0008,1,nan"), {}, "sample 10 of channel 1 is nan"),
        ("time,x\n" + table(TIMES[::-1], SIGNAL[0]), {}, "runs backwards"),
        ("Frequency [Hz],x\n" + table(range(400), SIGNAL[0]), {}, "a spectrum, not a waveform"),
        ("Speed: 1,797\nx\n" + table(SIGNAL[0]), {}, "'1,797', which is ambiguous"),
        (table(SIGNAL[0], ['"1,797"'] * 400), {}, "without thousands separators"),
        (table(SIGNAL[0], [f"{y} g" for y in SIGNAL[1]]), {}, "line 1 has '.* g' in column 1"),
        (replacing_line(2, "n/a,1.5,1"), {}, "line 2 has 'n/a' in column 0"),
        (replacing_line(5, "nan,1.5,1"), {}, "the time of sample 3 is not a number"),
        (table(*(2048 + 100 * SIGNAL).astype(int)), {}, "could be one number or two"),
        ("a [V],b [Pa]\n" + table(*SIGNAL), {}, "differ in length, rate or kind of unit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_an_unusable_or_ambiguous_table_is_refused_with_its_cause(read, content, options, cause):
    with pytest.raises(InputError, match=f"pump.csv: .*{cause}"):
        samples_of(read(content, **options))
