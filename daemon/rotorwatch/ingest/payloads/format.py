"""How a sensor's payloads are laid out, as the config describes it."""

import re
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct
from numpy.typing import NDArray

from rotorwatch.errors import InputError
from rotorwatch.ingest.limits import check_rate
from rotorwatch.signals.frame import MAX_CHANNELS

TimeUnit: TypeAlias = Literal["s", "ms", "us", "ns"]


def number_type(name: str) -> str:
    """NumPy's code for a type of number, little-endian unless it says otherwise.

    >>> number_type("int16"), number_type(">f4")
    ('<i2', '>f4')
    """
    code = name.strip().lower()
    if match := re.fullmatch(r"([<>]?)(?:(i)nt|(u)int|(f)loat)(8|16|32|64)", code):
        code = f"{match[1]}{match[2] or match[3] or match[4]}{int(match[5]) // 8}"
    if not re.fullmatch(r"[<>|]?([iu][1248]|f[248])", code):
        raise InputError(f'{name!r} is not a type of number such as "<f4", "<i2" or ">i4"')
    return (">" if code[0] == ">" else "<") + code[-2:]


def _not_zero(scale: float) -> float:
    if not 1e-20 <= abs(scale) <= 1e20:
        raise InputError(f"{scale:g} would leave no signal")
    return scale


NumberType: TypeAlias = Annotated[str, number_type]


class JsonFields(Struct, frozen=True, kw_only=True):
    """Where a JSON frame keeps each value, as a path such as `data.x`. Empty ignores it."""

    samples: str | tuple[str, ...] = "samples"
    sample_rate: str = "sample_rate"
    sample_period: str = ""
    time: str = "time"
    seq: str = "seq"
    rpm: str = "rpm"
    unit: str = "unit"


class HeaderField(Struct, frozen=True, kw_only=True):
    offset: Annotated[int, Meta(ge=0)]
    dtype: NumberType


class Header(Struct, frozen=True, kw_only=True):
    """Where a binary frame's header keeps each value."""

    sample_rate: HeaderField | None = None
    time: HeaderField | None = None
    seq: HeaderField | None = None
    rpm: HeaderField | None = None


class PayloadFormat(Struct, frozen=True, kw_only=True):
    """The keys of a `[[sensors]]` entry that concern decoding. See docs/sensors.md."""

    format: Literal["json", "binary", "ncd"] = "json"
    sample_rate: Annotated[float, check_rate] | None = None
    unit: str | None = None
    scale: Annotated[float, _not_zero] = 1.0
    dtype: NumberType | None = None
    channels: Annotated[int, Meta(ge=1, le=MAX_CHANNELS)] | None = None
    layout: Literal["channels", "rows"] | None = None
    fields: JsonFields = JsonFields()
    header_bytes: Annotated[int, Meta(ge=0)] = 0
    header: Header = Header()
    time_unit: TimeUnit | None = None
    period_unit: TimeUnit = "s"

    def problems(self) -> list[str]:
        """Keys that are each in order, but not together."""
        problems = []
        if self.format != "json" and self.fields != JsonFields():
            problems.append('fields is for format = "json"')
        if not self.fields.samples:
            problems.append("fields.samples is empty")
        if self.format != "binary":
            if self.header_bytes or self.header != Header():
                problems.append('header and header_bytes are for format = "binary"')
            return problems
        if self.dtype is None:
            problems.append('binary frames need a dtype, such as "<f4" or "<i2"')
        if self.sample_rate is None and self.header.sample_rate is None:
            problems.append("binary frames need a sample_rate")
        for name in Header.__struct_fields__:
            field = getattr(self.header, name)
            if field and field.offset + int(field.dtype[-1]) > self.header_bytes:
                problems.append(f"header.{name} lies beyond header_bytes = {self.header_bytes}")
        return problems


class Reading(Struct):
    """What a payload itself says, unchecked. `samples` has shape (channels, n)."""

    samples: NDArray[Any]
    sample_rate: float | None = None
    time: float | None = None
    seq: int | None = None
    rpm: float | None = None
    unit: str | None = None
