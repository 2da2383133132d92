"""Writes two channels, shape (2, n), in each format that rotorwatch reads."""

import json

import h5py
import nptdms
import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pyuff
import scipy.io
import soundfile

RATE = 12800


def times_of(signal):
    return np.arange(signal.shape[1]) / RATE


def write_csv(path, signal):
    rows = np.column_stack([times_of(signal), *signal])
    np.savetxt(path, rows, ["%.8f", "%.4f", "%.4f"], ",", header="time,x [g],y [g]")


def write_stamped_csv(path, signal):
    stamps = np.datetime64("2026-01-01") + (times_of(signal) * 1e6).round().astype("m8[us]")
    rows = (f"{stamp};{x};{y}\n" for stamp, x, y in zip(stamps, *signal, strict=True))
    path.write_text("at;x;y\n" + "".join(rows).replace(".", ","))


def write_wav(path, signal):
    soundfile.write(path, signal.T, RATE, "FLOAT")


def write_npz(path, signal):
    np.savez(path, x=signal[0], y=signal[1][:, None], fs=RATE, rpm=1500, unit="g")


def write_npy(path, signal):
    np.save(path, np.column_stack([times_of(signal), signal[0], signal[1]]))


def write_json(path, signal):
    frame = {"seq": 4, "sample_rate": RATE, "rpm": 1500, "unit": "g", "samples": signal.tolist()}
    path.write_text(json.dumps(frame))


def write_mat(path, signal):
    bearing = {"rate": 25, "sr": RATE, "gs": signal.T, "notes": np.array(["a", 1], object)}
    scipy.io.savemat(path, {"bearing": bearing, "X097RPM": 1500, "units": "g"})


def write_mat73(path, signal):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("run").attrs["MATLAB_class"] = np.bytes_("struct")
        for name, value in {
            "run/x": signal[0][None],
            "run/y": signal[1][None],
            "Fs": [[float(RATE)]],
        }.items():
            file.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_parquet(path, signal):
    stamps = np.datetime64("2026-01-01") + (times_of(signal) * 1e9).round().astype("m8[ns]")
    table = pyarrow.table(
        {"x [g]": signal[0], "y [g]": signal[1], "at": stamps, "site": ["north"] * signal.shape[1]}
    )
    pyarrow.parquet.write_table(table.replace_schema_metadata({"rpm": "1500"}), path)


def write_xlsx(path, signal):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Speed", 1500, "rpm"])
    sheet = workbook.create_sheet("Data")
    for row in [
        ["Pump 7"],
        [],
        ["Time [s]", "x [g]", "y [g]"],
        *zip(times_of(signal), signal[0], signal[1], strict=True),
    ]:
        sheet.append(row)
    workbook.save(path)


def write_tdms(path, signal):
    properties = {"wf_increment": 1 / RATE, "unit_string": "g"}
    channels = [
        nptdms.ChannelObject("Run", *pair, properties)
        for pair in [("x", signal[0]), ("y", signal[1])]
    ]
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment([nptdms.RootObject({"Speed": 1500}), *channels])


def write_uff(path, signal):
    for name, data in ("x", signal[0]), ("y", signal[1]):
        record = pyuff.prepare_58(
            binary=0,
            func_type=1,
            rsp_ent_name=name,
            rsp_node=1,
            rsp_dir=1,
            ref_node=1,
            ref_dir=1,
            data=data,
            x=times_of(signal),
            abscissa_spacing=1,
            abscissa_spec_data_type=17,
            ordinate_spec_data_type=12,
            orddenom_spec_data_type=0,
            ordinate_axis_units_lab="g",
        )
        pyuff.UFF(str(path)).write_sets(record, "add")


def write_lvm(path, signal, gap=0):
    text = "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t,\nX_Columns\tNo\n"
    for start, rows in ("00", signal.T[:200]), (f"{gap:02},015625", signal.T[200:]):
        text += (
            f"\t\nChannels\t2\t\t\nDate\t2026/01/01\t2026/01/01\t\nTime\t00:00:{start}\t00:00:{start}\t\n"
            "Y_Unit_Label\tg\tg\t\nX0\t0\t0\t\nDelta_X\t7,8125E-5\t7,8125E-5\t\n"
            "***End_of_Header***\t\t\t\nX_Value\tx\ty\tComment\n"
        ) + "".join(f"\t{x}\t{y}\n".replace(".", ",") for x, y in rows)
    path.write_text(text)


WRITERS = {
    "plain.csv": write_csv,
    "stamped.csv": write_stamped_csv,
    "float.WAV": write_wav,
    "named.npz": write_npz,
    "matrix.npy": write_npy,
    "frame.json": write_json,
    "struct.mat": write_mat,
    "v73.mat": write_mat73,
    "table.parquet": write_parquet,
    "sheets.xlsx": write_xlsx,
    "run.tdms": write_tdms,
    "ascii.uff": write_uff,
    "segments.lvm": write_lvm,
}
