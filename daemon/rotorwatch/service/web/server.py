"""The read-only HTTP server: health, metrics and the web page."""

import base64
import hmac
import socket
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from rotorwatch.errors import InputError
from rotorwatch.service.config.schema import WebConfig
from rotorwatch.service.logs import log
from rotorwatch.service.mqtt.client import read_password
from rotorwatch.service.view import View
from rotorwatch.service.web.response import Response

DEFAULT_PORT = 8570

_MAX_CONNECTIONS = 32
_STUCK_SECONDS = 30.0
# With these parts in trouble, diagnoses or state are being lost. Other troubles are survived.
_VITAL_PARTS = {"loop", "broker", "subscription", "publishing", "store"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class HttpServer(socketserver.ThreadingTCPServer):
    """Serves from its own threads, from construction until `close`."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = _MAX_CONNECTIONS

    def __init__(self, config: WebConfig, view: View) -> None:
        self._config = config
        self._view = view
        self._credential = _credential(config)
        self._slots = threading.BoundedSemaphore(_MAX_CONNECTIONS)
        self.address_family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        self._listen()
        host = f"[{config.host}]" if ":" in config.host else config.host
        self.url = f"http://{host}:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, name="http", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def respond(self, target: str, host: str, authorization: str) -> Response:
        if self._credential is None:
            # Another site's script can reach loopback by pointing its own name there.
            if not WebConfig(host=urlsplit(f"//{host}").hostname or "localhost").on_loopback:
                return _plain(403, "Without a password_file, only loopback names are served.")
        elif not hmac.compare_digest(authorization.encode(), self._credential):
            challenge = {"WWW-Authenticate": 'Basic realm="rotorwatch", charset="UTF-8"'}
            return Response(b"A password is needed.\n", "text/plain", 401, challenge)
        address = urlsplit(target)
        if address.path == "/health":
            return self._health()
        # Imported here, so that a daemon that nobody looks at does not hold them in memory.
        if address.path == "/metrics":
            from rotorwatch.service.web.metrics import metrics_response

            return metrics_response(self._view.status())
        from rotorwatch.service.web.routes import respond

        page = respond(unquote(address.path), dict(parse_qsl(address.query)), self._view)
        return page or _plain(404, "There is no such page.")

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._slots.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._slots.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Only a client that hung up gets this far."""

    def _listen(self) -> None:
        host, port = self._config.host, self._config.port
        # Daemons that share a host need no configuring to keep out of each other's way.
        for candidate in (DEFAULT_PORT, 0) if port is None else (port,):
            try:
                return super().__init__((host, candidate), _Handler)
            except OSError as error:
                problem = f"web: cannot listen on {host} port {candidate}: {error.strerror}"
        raise InputError(problem)

    def _health(self) -> Response:
        problems = self._view.problems()
        if time.monotonic() - self._view.last_turn > _STUCK_SECONDS:
            problems["loop"] = "the daemon's loop is stuck"
        failing = not self._view.connected or not _VITAL_PARTS.isdisjoint(problems)
        status = "failing" if failing else "degraded" if problems else "ok"
        body = msgspec.json.encode({"status": status, "problems": problems})
        return Response(body, "application/json", 503 if failing else 200)


class _Handler(BaseHTTPRequestHandler):
    server: HttpServer
    timeout = 10

    def do_GET(self) -> None:
        host, authorization = self.headers.get("Host", ""), self.headers.get("Authorization", "")
        try:
            response = self.server.respond(self.path, host, authorization)
        except Exception:
            log.exception("a page failed", path=self.path)
            response = _plain(500, "The page failed; the daemon's log says why.")
        self.send_response(response.status)
        content = {"Content-Type": response.content_type, "Content-Length": len(response.body)}
        for name, value in (_HEADERS | response.headers | content).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(response.body)

    def version_string(self) -> str:
        return "rotorwatch"

    def log_message(self, format: str, *args: Any) -> None:
        """Pages and scrapers poll, so requests are not logged."""


def _credential(config: WebConfig) -> bytes | None:
    if config.password_file is None:
        return None
    pair = f"{config.username}:{read_password(config.password_file)}"
    return b"Basic " + base64.b64encode(pair.encode())


def _plain(status: int, text: str) -> Response:
    return Response(f"{text}\n".encode(), "text/plain; charset=utf-8", status)
