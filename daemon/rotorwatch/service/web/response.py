"""What a route of the HTTP server returns."""

from msgspec import Struct


class Response(Struct, frozen=True):
    body: bytes
    content_type: str
    status: int = 200
    headers: dict[str, str] = {}
