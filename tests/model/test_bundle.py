import json
import zipfile

import numpy as np
import pytest

from rotorwatch.errors import InputError
from rotorwatch.model import bundle as bundle_format
from rotorwatch.model.bundle import read_bundle, write_bundle
from rotorwatch.model.inference import load_model
from rotorwatch_models import BEARING_MODEL


def altered(path, name, change):
    with zipfile.ZipFile(BEARING_MODEL) as original, zipfile.ZipFile(path, "w") as copy:
        for member in original.namelist():
            data = change(original.read(member)) if member == name else original.read(member)
            if data is not None:
                copy.writestr(member, data)
    return path


def card_with(**fields):
    return lambda data: json.dumps(json.loads(data) | fields)


def test_a_bundle_is_written_as_it_was_read(tmp_path):
    bundle = read_bundle(BEARING_MODEL)
    write_bundle(bundle, tmp_path / "copy.rwm")
    copy = read_bundle(tmp_path / "copy.rwm")
    assert (copy.card, copy.graph) == (bundle.card, bundle.graph)
    np.testing.assert_equal(copy.tensors, bundle.tensors)
    np.testing.assert_array_equal(copy.exemplars.features, bundle.exemplars.features)
    assert [path.name for path in tmp_path.iterdir()] == ["copy.rwm"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.onnx", lambda _: None, "model.onnx is missing"),
        ("model.onnx", lambda data: data[:50], "onnxruntime cannot run"),
        ("card.json", lambda data: data[:50], "card.json: .*truncated"),
        ("card.json", card_with(format_version=2), "it has format 2"),
        ("card.json", card_with(classes=5), r"card.json: Expected `array`.*\$.classes"),
        ("card.json", card_with(classes=list("abcde")), "one probability for each"),
        ("card.json", card_with(spec={"groups": ["colour"]}), "no feature group .* 'colour'"),
        ("card.json", card_with(spec={"groups": ["mmpe"]}), "exemplars.msgpack does not fit"),
        ("card.json", card_with(spec={"groups": ["orders"], "version": 9}), "are version 9"),
        ("card.json", card_with(spec={"groups": ["orders"], "sample_rate": -1}), "sample_rate"),
        ("tensors.msgpack", lambda _: b"\x81\xa1P\x93\xa2|O\x91\x01\xc4\x00", "tensors.msgpack"),
        ("tensors.msgpack", lambda _: b"\x80", "tensors.msgpack"),
    ],
)
def test_a_damaged_bundle_is_refused_with_its_path_and_the_cause(tmp_path, name, change, message):
    with pytest.raises(InputError, match=f"bad.rwm: .*{message}"):
        load_model(altered(tmp_path / "bad.rwm", name, change))


def test_any_corrupt_byte_is_harmless_or_refused(tmp_path):
    content = BEARING_MODEL.read_bytes()
    version, path = load_model().version, tmp_path / "bad.rwm"
    refusals = 0
    for position in [*range(0, len(content), 997), *range(len(content) - 280, len(content))]:
        path.write_bytes(content[:position] + b"\xa5" + content[position + 1 :])
        try:
            assert load_model(path).version == version
        except InputError:
            refusals += 1
    assert refusals > 50


def test_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_model(tmp_path / "model.rwm")
    (tmp_path / "model.rwm").write_text("path,label")
    with pytest.raises(InputError, match="not a model bundle"):
        load_model(tmp_path / "model.rwm")


def test_an_oversized_bundle_is_refused_unread(monkeypatch):
    monkeypatch.setattr(bundle_format, "MAX_BUNDLE_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        load_model()
