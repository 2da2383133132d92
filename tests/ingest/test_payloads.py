import base64
import json
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict

from rotorwatch.errors import InputError
from rotorwatch.ingest.limits import MAX_PAYLOAD_BYTES
from rotorwatch.ingest.payloads.decoder import Decoder
from rotorwatch.ingest.payloads.format import Header, HeaderField, JsonFields, PayloadFormat
from rotorwatch.ingest.payloads.native import encode_binary, encode_json
from rotorwatch.signals.frame import Frame

ARRIVAL = 1767225700.0
X, Y = [1.0, -2.0, 3.0], [4.0, 5.0, -6.0]
ROWS = [list(row) for row in zip(X, Y, strict=True)]
NCD = {"odr": 12800, "fsr": "8g", "fft_confidence": "100.00%", "data": {"x": X, "y": [], "z": Y}}
HEADER = Header(
    seq=HeaderField(offset=0, dtype=">u2"),
    time=HeaderField(offset=2, dtype=">u8"),
    sample_rate=HeaderField(offset=10, dtype=">f4"),
)
PLAIN = {
    "samples": [X, Y],
    "sample_rate": 12800,
    "time": ARRIVAL,
    "rpm": None,
    "unit": None,
    "seq": None,
    "clocked": False,
}
STAMPED = {"time": 1767225600.5, "clocked": True}


def decode(payload, **keys):
    payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return Decoder(PayloadFormat(**{"sample_rate": 12800} | keys)).decode(payload, ARRIVAL)


def plain(frame):
    return {key: asdict(frame)[key] for key in PLAIN} | {"samples": frame.samples.tolist()}


CASES = {
    "native": (
        {
            "seq": 4,
            "time": 1767225600.5,
            "sample_rate": 500,
            "rpm": 0,
            "unit": "g",
            "samples": [X, Y],
        },
        {"unit": "m/s2"},
        {"seq": 4, "sample_rate": 500, "rpm": 0, "unit": "g"} | STAMPED,
    ),
    "one list": ({"samples": X, "rpm": None, "battery": 3.3}, {}, {"samples": [X]}),
    "quoted numbers": (
        {"samples": [[f"{x:.3f}" for x in X], [4, "5", -6]], "seq": "4", "rpm": "", "time": ""},
        {},
        {"seq": 4},
    ),
    "c string": (json.dumps({"samples": [X, Y]}).encode() + b"\0", {}, {}),
    "milliseconds": ({"samples": [X, Y], "time": 1767225600500}, {}, STAMPED),
    "uptime": ({"samples": [X, Y], "time": 1500}, {"time_unit": "ms"}, STAMPED | {"time": 1.5}),
    "iso time": ({"samples": [X, Y], "time": "2026-01-01T01:00:00.5+01:00"}, {}, STAMPED),
    "ignored clock": ({"samples": [X, Y], "time": 5}, {"fields": JsonFields(time="")}, {}),
    "array per axis": (
        {"acc": {"x": X, "y": Y}, "meta": {"fs": "800"}},
        {"fields": JsonFields(samples=("acc.x", "acc.y"), sample_rate="meta.fs")},
        {"sample_rate": 800},
    ),
    "rows": ({"samples": ROWS}, {"layout": "rows"}, {}),
    "interleaved": ({"samples": np.ravel(ROWS).tolist()}, {"channels": 2}, {}),
    "objects": (
        {"data": [{"t": 0, "x": x, "y": y} for x, y in ROWS]},
        {"fields": JsonFields(samples=("data.x", "data.y"))},
        {},
    ),
    "period": (
        {"samplingInterval": 0.0001, "value": X},
        {"fields": JsonFields(samples="value", sample_period="samplingInterval")},
        {"samples": [X], "sample_rate": 10000},
    ),
    "base64": (
        {"samples": base64.b64encode((np.array(ROWS) * 4).astype("<i2")).decode()},
        {"dtype": "<i2", "channels": 2, "scale": 0.25, "unit": "g"},
        {"unit": "g"},
    ),
    "binary": (
        np.array(ROWS, "<f4").tobytes(),
        {"format": "binary", "dtype": "<f4", "channels": 2},
        {},
    ),
    "binary with a header": (
        struct.pack(">HQf2x6i", 7, 1767225600500, 800, *map(int, X + Y)),
        {"format": "binary", "dtype": ">i4", "channels": 2, "layout": "channels"}
        | {"header_bytes": 16, "header": HEADER},
        {"seq": 7, "sample_rate": 800} | STAMPED,
    ),
    "ncd 110": (NCD, {"format": "ncd", "sample_rate": None}, {"unit": "g"}),
    "ncd nested": ({"addr": "00:13", "sensor_data": NCD}, {"format": "ncd"}, {"unit": "g"}),
    "ncd 81": (
        NCD | {"data": {str(n): {"x": X[n - 9], "y": Y[n - 9]} for n in (10, 11, 9)}},
        {"format": "ncd"},
        {"unit": "g"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_layout_decodes_to_the_same_signal(case):
    payload, keys, differences = CASES[case]
    frame = decode(payload, **keys)
    assert plain(frame) == PLAIN | differences
    assert frame.samples.dtype == np.float32


def test_an_ncd_summary_is_no_frame_and_no_error():
    assert decode({"odr": "800Hz", "x_rms_ACC_G": 0.1}, format="ncd") is None


def test_native_frames_come_back_exactly():
    samples = np.random.default_rng(0).normal(size=(3, 50)).astype("f4")
    frame = Frame(samples, 12800, 1767225600.25, 1797, "g", 9)
    assert plain(decode(encode_json(frame))) == plain(frame)
    binary = decode(encode_binary(frame), format="binary", dtype="<f4", channels=3)
    assert binary.samples.tolist() == samples.tolist()


FLOATS = {"format": "binary", "dtype": "<f4"}


@pytest.mark.parametrize(
    ("payload", "keys", "cause"),
    [
        (b"", {}, "the payload is empty"),
        (b'{"samples": [1, NaN]}', {}, "not valid JSON.*byte 16"),
        (b"[" * 100_000, {}, "not valid JSON"),
        ([1, 2], {}, "not a JSON object"),
        ({"data": X}, {}, r"no field 'samples', only \['data'\]"),
        ({"samples": []}, {}, "holds no samples"),
        ({"samples": [X, [1, None, 3]]}, {}, r"samples\[1\]\[1\] is None"),
        ({"samples": ["1", "two"]}, {}, r"samples\[1\] is 'two'"),
        ({"samples": ["1", "NaN"]}, {}, "sample 1 of channel 0 is nan"),
        ({"samples": [True, False]}, {}, r"samples\[0\] is True"),
        ({"samples": [1, 1e300]}, {}, r"samples\[1\] is 1e\+300"),
        ({"samples": [1, 1e20]}, {}, r"sample 1 of channel 0 is 1e\+20"),
        ({"samples": [X, Y[:2]]}, {}, "have 2 to 3 samples"),
        ({"samples": ROWS * 5}, {}, 'layout = "rows"'),
        ({"samples": [[0] * 65]}, {"layout": "rows"}, "65 channels, over the limit of 64"),
        ({"samples": [X, Y]}, {"channels": 3}, "2 channels, but the config says 3"),
        ({"samples": {"x": X, "y": Y}}, {}, r"fields.samples = \['samples.x', 'samples.y'\]"),
        ({"samples": "AAAA"}, {}, "give its dtype"),
        ({"samples": "A*AA"}, {"dtype": "<i2"}, "not base64"),
        ({"samples": X}, {"sample_rate": None}, "gives a sample_rate"),
        ({"samples": X}, {"fields": JsonFields(time="ts")}, "no field 'ts'"),
        ({"samples": X, "sample_rate": 0}, {}, "sample rate is 0 Hz"),
        ({"samples": X, "rpm": "fast"}, {}, "rpm is 'fast', not a number"),
        ({"samples": X, "rpm": "nan"}, {}, "speed is nan"),
        ({"samples": X, "time": -1}, {}, "no date"),
        ({"samples": X, "seq": 1.5}, {}, "seq is 1.5, not a count"),
        ({"samples": X, "unit": "\x1b[2J"}, {}, "not a unit"),
        (b"12345", FLOATS, "5 bytes are no whole number"),
        (bytes(12), FLOATS | {"channels": 2}, "3 samples do not divide among 2"),
        (bytes(12), FLOATS | {"header_bytes": 16}, "fewer than the header's 16"),
        (struct.pack("<2f", 0, np.inf), FLOATS, "sample 1 of channel 0 is inf"),
        (b'{"samples": [1]}', FLOATS, "it is JSON"),
        (NCD | {"fft_confidence": "98.44%"}, {"format": "ncd"}, "only 98.44% of the burst"),
        (NCD | {"data": {"1": {"x": 1}, "3": {"x": 1}}}, {"format": "ncd"}, "unbroken run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_payload_is_refused_with_its_cause(payload, keys, cause):
    with pytest.raises(InputError, match=cause):
        decode(payload, **keys)


def test_an_oversized_payload_is_refused_unread():
    with pytest.raises(InputError, match="limit of 32 MiB"):
        decode(bytes(MAX_PAYLOAD_BYTES + 4), **FLOATS)


def assert_sound_or_refused(payload, keys):
    with suppress(InputError):
        if frame := decode(payload, **keys):
            assert frame.samples.dtype == np.float32
            assert frame.samples.ndim == 2
            assert frame.samples.size
            assert np.isfinite(
                [*frame.samples.flat, frame.time, frame.duration, frame.rpm or 0]
            ).all()


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.just(10**400)
    | st.floats()
    | st.text(max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["x", "y", "1", "2", "fs"]), inner, max_size=3)
    ),
    max_leaves=8,
)
JSON_CASES = [case for case in CASES.values() if isinstance(case[0], dict)]


@pytest.mark.filterwarnings("error")
@settings(max_examples=600)
@given(st.sampled_from(JSON_CASES), st.data())
def test_any_value_in_any_field_gives_a_sound_frame_or_an_input_error(case, data):
    payload, keys, _ = case
    field = data.draw(st.sampled_from([*payload, "time", "seq"]))
    assert_sound_or_refused(payload | {field: data.draw(JSON_VALUES)}, keys)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_damaged_bytes_give_a_sound_frame_or_an_input_error(case):
    payload, keys, _ = CASES[case]
    whole = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    random = np.random.default_rng(0)
    likely = np.frombuffer(b'[]{}",:.-e019\x00\x7f\x80\xff', "u1")
    for _ in range(2000):
        start, cut, added = random.integers([len(whole), 4, 4])
        damaged = whole[:start] + random.choice(likely, added).tobytes() + whole[start + cut :]
        assert_sound_or_refused(damaged, keys)
