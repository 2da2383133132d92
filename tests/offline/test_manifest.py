import numpy as np
import pytest

from rotorwatch.errors import InputError
from rotorwatch.signals.kinematics import single_shaft
from rotorwatch_offline.manifest import Entry, read_manifest

CLEAN = """\
path,label,machine,domain,sample_rate,rpm,channels,bpfo,gear_mesh
Süd/a.npy,healthy,pump,slow,12000,900.5,1|0,3.052,32|10.5
Süd/a.npy,outer_race:7mil+ball,pump,slow,12000,900.5,,,
Süd/a.npy,,pump,fast,,,,,
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "Süd").mkdir()
    np.save(tmp_path / "Süd" / "a.npy", np.random.default_rng(0).normal(size=(100, 2)))

    def read(content):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / "manifest.csv").write_bytes(content)
        return read_manifest(tmp_path / "manifest.csv")

    return read


SAME_MANIFEST = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".5", ",5").replace(".052", ",052"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("/", "\\").replace("\n", "\r\n").encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "titles and empty rows": "Trial 3,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("sample_rate", "Sample Rate (Hz)")
    .replace("path", "PATH")
    .replace("a.npy,outer_race:7mil+ball,pump,slow", "A.NPY,Outer Race:7mil + Ball,Pump,SLOW"),
    "normal": CLEAN.replace("healthy", "Normal"),
    "marks for empty cells": CLEAN.replace(",,pump,fast,,,,,", ",?,pump,fast,NaN,n/a,-,,"),
    "notes": CLEAN.replace("gear_mesh", "gear_mesh,comment").replace("10.5", '10.5,"a, b"'),
}


@pytest.mark.parametrize("form", SAME_MANIFEST)
def test_a_manifest_reads_the_same_however_it_was_saved(read, tmp_path, form):
    path, geared = tmp_path / "Süd" / "a.npy", single_shaft(bpfo=3.052, gear_mesh=[32, 10.5])
    assert read(SAME_MANIFEST[form]) == [
        Entry(path, "healthy", "pump", "slow", geared, 12000, 900.5, None, ("1", "0")),
        Entry(path, "outer_race:7mil+ball", "pump", "slow", single_shaft(), 12000, 900.5),
        Entry(path, None, "pump", "fast", single_shaft()),
    ]


def test_an_entry_opens_with_its_own_settings(read):
    recording = read(CLEAN)[0].open()
    assert (recording.sample_rate, recording.rpm) == (12000, 900.5)
    assert recording.channel_names == ("1", "0")


def test_a_compound_label_is_the_same_in_any_order(read):
    entries = read("path,domain,label\nSüd/a.npy,a,gear+ball\nSüd/a.npy,a,ball+gear")
    assert [entry.label for entry in entries] == ["gear+ball", "gear+ball"]


def test_every_bad_row_is_reported_with_its_line(read, tmp_path):
    rows = [
        "b.npy,a,",
        "Süd/a.npy,,",
        "",
        "Süd/a.npy,a,fast",
        'Süd/a.npy,a,"1,797"',
        "C:\\a.npy,a,",
    ]
    with pytest.raises(InputError) as refusal:
        read("\n".join(["path,domain,rpm", *rows]))
    assert [line.partition("manifest.csv, ")[2] for line in str(refusal.value).splitlines()] == [
        f"line 2: there is no file {tmp_path / 'b.npy'}",
        "line 3: domain is empty",
        "line 5: rpm is 'fast', not a number",
        "line 6: rpm is '1,797', which is ambiguous: write it without a thousands separator,"
        " or with another number of decimals",
        "line 7: C:\\a.npy is on another computer: make it relative to the manifest",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no heading row"),
        ("path,domain\n", "lists no recordings"),
        ("path,label\na,b", "no domain column"),
        (CLEAN.replace("label", "lable"), "did you mean label"),
        (CLEAN.replace("machine", "Label"), "two columns named label"),
        (CLEAN.replace("sample_rate", "sample rate [kHz]"), "must be in hz"),
        (CLEAN.replace("900.5", "900,5"), "line 2 has more cells"),
    ],
)
def test_an_unusable_manifest_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"manifest\.csv: .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("name", "rows", "channels"),
    [("cwru", 39, 2), ("hit-sm", 42, 1), ("phm09", 32, 2), ("uestc", 16, 1)],
)
def test_the_public_manifests_open(shared_data, name, rows, channels):
    entries = read_manifest(shared_data / name / "manifest.csv")
    assert (len(entries), next(entries[0].open().frames()).channels) == (rows, channels)
