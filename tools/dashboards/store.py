"""A real Prometheus that is given samples of the past, so that hours of them take seconds."""

import contextlib
import json
import re
import socket
import subprocess
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cramjam
import numpy as np
from numpy.typing import ArrayLike

from shakedown.core.errors import InputError
from shakedown.monitor.prometheus import Prometheus
from tools.dashboards import programs

STALE = float(
    np.uint64(0x7FF0000000000002).view(np.float64)
)  # What Prometheus stores when a series leaves a page.
_LABEL = re.compile(r'(\w+)=("(?:\\.|[^"\\])*")')
# A Sample of the remote-write protocol, within a TimeSeries. Times from 1971 to 2109 take six bytes.
_SAMPLE = np.dtype([("opening", "S3"), ("value", "<f8"), ("tag", "S1"), ("time", "u1", 6)])
_MOST_BYTES = 8 << 20


def _field(number: int, content: bytes) -> bytes:
    """A protocol buffer's field that has a length."""
    head, length = bytearray([number << 3 | 2]), len(content)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + content


def _samples(times: ArrayLike, values: ArrayLike) -> bytes:
    milliseconds = np.round(1000 * np.asarray(times)).astype(np.int64)
    samples = np.empty(len(milliseconds), _SAMPLE)
    samples["opening"], samples["value"], samples["tag"] = b"\x12\x10\x09", values, b"\x10"
    samples["time"] = (milliseconds[:, None] >> 7 * np.arange(6) & 0x7F) | ([0x80] * 5 + [0])
    return samples.tobytes()


class Store:
    """Each `flush` must be of samples that are less than an hour before any so far."""

    def __init__(self, url: str) -> None:
        self.prometheus, self._waiting = Prometheus(url), bytearray()
        self._scraped: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        self._on_page: dict[str, set[str]] = defaultdict(set)

    def add(self, labels: Mapping[str, str], times: ArrayLike, values: ArrayLike) -> None:
        named = (
            _field(1, _field(1, name.encode()) + _field(2, labels[name].encode())) for name in sorted(labels)
        )
        self._waiting += _field(1, b"".join(named) + _samples(times, values))
        if len(self._waiting) > _MOST_BYTES:
            self._send()

    def scrape(self, job: str, page: bytes, now: float) -> None:
        lines = (line.rpartition(" ") for line in page.decode().split("\n") if line and line[0] != "#")
        values = {series: float(value) for series, _, value in lines}
        for series, value in (dict.fromkeys(self._on_page[job], STALE) | values).items():
            self._scraped[job, series].append((now, value))
        self._on_page[job] = set(values)

    def flush(self) -> None:
        for (job, series), samples in self._scraped.items():
            labels = {name: json.loads(text, strict=False) for name, text in _LABEL.findall(series)}
            target = {"__name__": series.partition("{")[0], "job": job, "instance": "127.0.0.1:9464"}
            self.add(labels | target, *zip(*samples, strict=True))
        self._scraped.clear()
        self._send()

    def _send(self) -> None:
        body, self._waiting = bytes(cramjam.snappy.compress_raw(self._waiting)), bytearray()
        headers = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
        request = urllib.request.Request(f"{self.prometheus.url}/api/v1/write", body, headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


def _wait_for(store: Store, process: "subprocess.Popen[bytes]", command: Sequence[object]) -> None:
    while process.poll() is None:
        with contextlib.suppress(InputError):
            store.prometheus.query("1")
            return
        time.sleep(0.1)
    raise RuntimeError(f"{command} ended at once")


@contextlib.contextmanager
def store(directory: Path) -> Iterator[Store]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (directory / "prometheus.yml").write_text("{}")
    command = [
        str(programs.prometheus() / "prometheus"),
        *("--config.file=prometheus.yml", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y"),
        *(f"--web.listen-address={address}", "--web.enable-remote-write-receiver", "--log.level=error"),
    ]
    with subprocess.Popen(command, cwd=directory) as process:
        try:
            started = Store(f"http://{address}")
            _wait_for(started, process, command)
            yield started
        finally:
            process.kill()
