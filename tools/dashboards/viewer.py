"""A browser that draws the dashboards' JSON from a Prometheus."""

import contextlib
import json
import mimetypes
import threading
from collections.abc import Iterator, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from shakedown.core.errors import InputError
from shakedown.monitor.prometheus import Prometheus
from tools.dashboards import programs
from tools.dashboards.shown import Dashboard

WIDTH = 1600
_PAGE = """<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/renderer.css">
<style>* {font-family: Inter, sans-serif !important} html, body {height: auto !important}</style>
<div id="root"></div><script src="/settings.js"></script><script src="/renderer.js"></script>"""

Call = tuple[str, dict[str, Any]]  # A path of Prometheus' API, and its parameters.


def committed() -> list[Any]:
    return [
        json.loads(path.read_text())
        for path in sorted(programs.ROOT.glob("monitoring/grafana/dashboards/*.json"))
    ]


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"

    def do_GET(self) -> None:
        kind = mimetypes.guess_type(self.path)[0] or "text/html"
        icon = self.server.icons.get(self.path)
        found = icon.read_bytes() if icon else self.server.files.get(self.path)
        self._answer(404 if found is None else 200, found or b"", f"{kind}; charset=utf-8")

    def do_POST(self) -> None:
        call = (
            self.path.removeprefix("/api/"),
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        )
        self.server.calls.append(call)
        try:
            self._answer(200, json.dumps(self.server.prometheus.call(*call)).encode())
        except InputError as error:
            self._answer(502, f"{error}, for {call[1]}".encode())

    def _answer(self, status: int, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, prometheus: Prometheus, settings: dict[str, Any]) -> None:
        home = programs.renderer()
        self.prometheus, self.calls = prometheus, list[Call]()
        self.files = {f"/{name}": (home / name).read_bytes() for name in ("renderer.js", "renderer.css")}
        self.files |= {
            "/": _PAGE.encode(),
            "/settings.js": f"Object.assign(window, {json.dumps(settings)})".encode(),
        }
        ui = home / "node_modules/@grafana/ui/dist"
        self.icons = {f"/{path.relative_to(ui)}": path for path in ui.glob("public/img/icons/*/*.svg")}
        super().__init__(("127.0.0.1", 0), _Handler)


class Viewer:
    def __init__(self, page: Page, calls: list[Call], now: float | None) -> None:
        self._page, self._now, self._address = page, now, ""
        self.calls = calls  # Since the last dashboard was opened or refreshed.

    def _draw(self, function: str, argument: str = "") -> Dashboard:
        self.calls.clear()
        if self._now:
            self._page.clock.set_system_time(self._now)
        return Dashboard.of(self._address, json.loads(self._page.evaluate(f"(a) => {function}(a)", argument)))

    def open(self, address: str) -> Dashboard:
        """`address` is a link, or a dashboard's name."""
        self._address = address if "/" in address else f"/d/shakedown-{address}"
        return self._draw("show", self._address)

    def refresh(self) -> Dashboard:
        return self._draw("refresh")

    def turn_on(self, annotation: str) -> Dashboard:
        return self._draw("turnOn", annotation)

    def save_picture(self, path: Path) -> None:
        self._page.locator("main").screenshot(path=path)


@contextlib.contextmanager
def viewer(
    prometheus: Prometheus, scrape_seconds: int, now: float | None = None, dashboards: Sequence[Any] = ()
) -> Iterator[Viewer]:
    """With `now`, the browser's clock is set to that for each dashboard."""
    chromium = programs.require("chromium", "draw the dashboards")
    settings = {"dashboards": dashboards or committed(), "scrapeInterval": f"{scrape_seconds}s"}
    with _Server(prometheus, settings) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = playwright.chromium.launch(executable_path=chromium).new_page(
                viewport={"width": WIDTH, "height": 4000}, timezone_id="UTC", locale="en-US"
            )
            crashes: list[object] = []
            page.on("pageerror", lambda error: crashes.append(error.stack))
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            if crashes:
                raise RuntimeError(f"the renderer did not load: {crashes[0]}")
            yield Viewer(page, server.calls, now)
        finally:
            server.shutdown()
