"""Array types, and their pickle-free encoding for stores and sockets."""

from typing import Any, TypeAlias, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Complexes: TypeAlias = NDArray[np.complexfloating[Any, Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Tensors: TypeAlias = dict[str, Floats]

T = TypeVar("T")


def pack(value: object) -> bytes:
    """Encode structs, dataclasses and the arrays inside them as MessagePack."""
    return msgspec.msgpack.encode(value, enc_hook=_flatten)


def unpack(data: bytes, kind: type[T]) -> T:
    """Decode what `pack` wrote, checked against `kind`. Raises `msgspec.DecodeError`."""
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_restore)


def _flatten(value: NDArray[Any] | np.generic) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.tobytes()


def _restore(_kind: type, flat: tuple[str, list[int], bytes]) -> NDArray[Any]:
    dtype, shape, data = flat
    return np.frombuffer(data, dtype).reshape(shape).copy()
