"""The model bundle: one ZIP file, with no pickle in it."""

import io
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from rotorwatch.adaptation.inference import target_shift
from rotorwatch.adaptation.settings import Settings
from rotorwatch.arrays import Floats, Ints, Tensors, pack, unpack
from rotorwatch.errors import InputError
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.files import write_atomically

FORMAT_VERSION = 1
MAX_BUNDLE_BYTES = 256 * 2**20

_CARD, _GRAPH, _TENSORS, _EXEMPLARS = (
    "card.json",
    "model.onnx",
    "tensors.msgpack",
    "exemplars.msgpack",
)

T = TypeVar("T")


class ModelCard(msgspec.Struct, frozen=True):
    """What a model is.

    Attributes:
        spec: The features that it reads.
        classes: The labels, in the order of its probabilities.
        settings: The method that fitted it, and that re-adapts it.
        provenance: What it was trained on, and how.
    """

    spec: FeatureSpec
    classes: tuple[str, ...]
    settings: Settings
    provenance: dict[str, Any] = {}
    format_version: int = FORMAT_VERSION


class Exemplars(msgspec.Struct, frozen=True, eq=False):
    """A bounded sample of the sources: rows of features, with class and domain indices."""

    features: Floats
    labels: Ints
    domains: Ints
    domain_names: tuple[str, ...]

    def moved_to(self, tensors: Tensors) -> Floats:
        """The features, shifted to the operating condition that `tensors` were fitted for."""
        return self.features + target_shift(tensors, self.features, self.labels)


@dataclass(frozen=True, eq=False)
class Bundle:
    """A model. `tensors` repeats the graph's initializers, which a gateway cannot read out."""

    card: ModelCard
    graph: bytes
    tensors: Tensors
    exemplars: Exemplars


class _Versioned(msgspec.Struct):
    format_version: int


def write_bundle(bundle: Bundle, path: Path) -> None:
    members = {
        _CARD: msgspec.json.format(msgspec.json.encode(bundle.card)),
        _GRAPH: bundle.graph,
        _TENSORS: pack(bundle.tensors),
        _EXEMPLARS: pack(bundle.exemplars),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            # A ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    write_atomically(path, content.getvalue())


def read_bundle(path: Path) -> Bundle:
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except OSError as error:
        raise InputError(f"{path}: cannot read the model: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{path}: not a model bundle, or a damaged one ({error})") from error
    except InputError as error:
        raise InputError(f"{path}: unusable model: {error}") from error


def _read(archive: zipfile.ZipFile) -> Bundle:
    if sum(member.file_size for member in archive.infolist()) > MAX_BUNDLE_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_BUNDLE_BYTES >> 20} MB")
    version = _member(archive, _CARD, msgspec.json.Decoder(_Versioned).decode).format_version
    if version != FORMAT_VERSION:
        raise InputError(
            f"it has format {version}, and this rotorwatch reads format {FORMAT_VERSION}"
        )
    bundle = Bundle(
        card=_member(archive, _CARD, msgspec.json.Decoder(ModelCard).decode),
        graph=_member(archive, _GRAPH, bytes),
        tensors=_member(archive, _TENSORS, partial(unpack, kind=Tensors)),
        exemplars=_member(archive, _EXEMPLARS, partial(unpack, kind=Exemplars)),
    )
    _check_exemplars(bundle.exemplars, bundle.card)
    if "feature_mean" not in bundle.tensors:
        raise InputError(f"{_TENSORS} lacks feature_mean")
    return bundle


def _member(archive: zipfile.ZipFile, name: str, decode: Callable[[bytes], T]) -> T:
    if name not in archive.namelist():
        raise InputError(f"{name} is missing")
    try:
        return decode(archive.read(name))
    except msgspec.DecodeError as error:
        raise InputError(f"{name}: {error}") from error


def _check_exemplars(exemplars: Exemplars, card: ModelCard) -> None:
    rows = len(exemplars.labels)
    if not (
        exemplars.features.shape == (rows, len(card.spec.names()))
        and exemplars.domains.shape == (rows,)
        and np.isin(exemplars.labels, range(len(card.classes))).all()
    ):
        raise InputError(f"{_EXEMPLARS} does not fit the features and classes in {_CARD}")
