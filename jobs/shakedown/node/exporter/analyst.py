"""Verdicts and steps, which take NumPy and so come from `shakedown.digest` in a Python that has Shakedown."""

from __future__ import annotations

import json
import subprocess
import threading
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from shakedown.node.exporter.watch import MALFORMED, log

MOST_SECONDS = 1800
_COST_OF_A_FAILURE = 5  # Seconds.

Row = tuple[str, dict[str, str], float]


class Answer(NamedTuple):
    version: Hashable  # Of what was asked about.
    rows: Sequence[Row] = ()
    runs: int = 0  # That it rests on.
    lack: str = ""  # Why there are no rows.


class Analyst:
    """It takes one question at a time, and rests between them so as to use `share` of a CPU at most."""

    def __init__(self, python: str, share: float) -> None:
        self._python, self._share = python, share
        self._thread = threading.Thread()
        self._rested_at = 0.0
        self.answers: dict[str, Answer] = {}

    def ask(
        self, key: str, version: Hashable, question: Sequence[str], now: float, urgent: bool = False
    ) -> None:
        """Begin on it, unless it is answered or the analyst is not free. An urgent one cuts the rest short."""
        if key in self.answers and self.answers[key].version == version:
            return
        if not self._python:
            self.answers[key] = Answer(version, lack="results_exporter_python is not set")
        elif not self._thread.is_alive() and (urgent or now >= self._rested_at):
            self._thread = threading.Thread(
                target=self._work, args=(key, version, question, now), daemon=True
            )
            self._thread.start()

    def wait(self) -> None:
        if self._thread.is_alive():
            self._thread.join()

    def _work(self, key: str, version: Hashable, question: Sequence[str], now: float) -> None:
        cost, lack = _COST_OF_A_FAILURE, ""
        try:
            done = subprocess.run(
                [self._python, "-m", "shakedown.digest"],
                input=json.dumps(question).encode(),
                capture_output=True,
                cwd="/",
                timeout=MOST_SECONDS,
                check=True,
            )
            said = json.loads(done.stdout)
            rows = [(str(name), dict(labels), float(value)) for name, labels, value in said["rows"]]
            cost, self.answers[key] = said["cpu_seconds"], Answer(version, rows, said["runs"])
        except subprocess.TimeoutExpired:
            cost, lack = MOST_SECONDS, f"the analysis took more than {MOST_SECONDS // 60} minutes"
        except subprocess.CalledProcessError as error:
            lack = error.stderr.decode(errors="replace").strip().rpartition("\n")[2] or str(error)
        except OSError as error:
            lack = (
                f"{self._python}, which results_exporter_python names, can't be run here ({error.strerror})"
            )
        except MALFORMED:
            lack = f"{self._python} has another release of Shakedown"
        if lack:
            log.warning("no analysis of %s: %s", key, lack)
            self.answers[key] = Answer(version, lack=lack)
        self._rested_at = max(self._rested_at, now) + cost / self._share
