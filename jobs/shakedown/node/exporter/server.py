"""Serve the progress and results of a directory of campaigns to Prometheus. No job depends on it."""

from __future__ import annotations

import argparse
import base64
import contextlib
import hmac
import socket
import socketserver
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from shakedown.core import terminal
from shakedown.core.errors import InputError
from shakedown.node.exporter.history import History
from shakedown.node.exporter.series import Results
from shakedown.node.exporter.watch import Limits, Watcher


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        offered = self.headers.get("Authorization", "").encode()
        if self.server.authorization and not hmac.compare_digest(offered, self.server.authorization):
            self._answer(401, b"A user name and password are needed.\n")
        elif (path := self.path.partition("?")[0]) not in self.server.pages:
            self._answer(404, b"The metrics are at /metrics and /history.\n")
        else:
            self._answer(200, self.server.page(path))

    def _answer(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="shakedown"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each scrape would fill the log."""


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    authorization = b""

    def __init__(self, address: str, port: int, watcher: Watcher, relayed: bool, python: str = "") -> None:
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self._watcher, self._lock = watcher, threading.Lock()
        self.pages = {
            "/metrics": Results(watcher, relayed, python).render,
            "/history": History(watcher, python).render,
        }
        super().__init__((address, port), _Handler)

    def page(self, path: str) -> bytes:
        now = time.time()  # Before any wait, since the dashboards take it for the time of the scrape.
        with self._lock:
            self._watcher.refresh(now)
            return self.pages[path](now)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # Not just a client that hung up.
            super().handle_error(request, client_address)


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser, limits = argparse.ArgumentParser(prog="exporter", description=__doc__), Limits()
    parser.add_argument("campaigns", type=Path, help="the directory that holds the campaigns")
    parser.add_argument("--address", default="127.0.0.1")
    parser.add_argument("--port", type=_positive, default=9464)
    parser.add_argument("--relay", action="store_true", help="also serve counters that jobs publish")
    parser.add_argument("--max-campaigns", type=_positive, default=limits.campaigns)
    parser.add_argument("--max-runs", type=_positive, default=limits.runs)
    parser.add_argument("--max-configurations", type=_positive, default=limits.configurations)
    parser.add_argument("--max-timeline", type=_positive, default=limits.timeline)
    parser.add_argument("--max-history", type=_positive, default=limits.history)
    parser.add_argument("--python", default="", help="one that has Shakedown, for verdicts and steps")
    parser.add_argument("--tls-cert", type=Path)
    parser.add_argument("--tls-key", type=Path)
    parser.add_argument("--user", default="shakedown")
    parser.add_argument("--password-file", type=Path, help="ask for --user and this password")
    return parser.parse_args(argv)


def _open(options: argparse.Namespace) -> Server:
    if not options.campaigns.is_dir():
        raise InputError(f"{options.campaigns}: is not a directory; name the one that holds the campaigns")
    counts = ("campaigns", "runs", "configurations", "timeline", "history")
    watcher = Watcher(options.campaigns, Limits(**{name: getattr(options, f"max_{name}") for name in counts}))
    try:
        server = Server(options.address, options.port, watcher, options.relay, options.python)
    except (OSError, OverflowError) as error:
        where = f"{options.address} port {options.port}"
        raise InputError(f"can't listen on {where} ({error}); choose another --address or --port") from None
    try:
        if options.password_file:
            password = options.password_file.read_bytes().strip()
            if not password:
                raise InputError(f"{options.password_file}: is empty; put a password in it")
            server.authorization = b"Basic " + base64.b64encode(options.user.encode() + b":" + password)
        if options.tls_cert or options.tls_key:
            import ssl

            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(options.tls_cert or options.tls_key, options.tls_key)
            # The handshake is left to each connection's thread, so a silent client holds up no other.
            server.socket = context.wrap_socket(server.socket, True, do_handshake_on_connect=False)
    except OSError as error:
        raise InputError(f"{error}; check --password-file, --tls-cert and --tls-key") from None
    return server


def main(argv: list[str]) -> int:
    try:
        server = _open(_parse(argv))
    except InputError as error:
        terminal.warn(f"exporter: {error}")
        return 2
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever(poll_interval=60)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
