"""The node's original settings, kept on disk from before the first change until the last is undone."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from shakedown.tuner import controls
from shakedown.tuner.controls import Control
from shakedown.tuner.host import Host, TunerRefusal
from shakedown.tuner.knobs import ControlChange

FORMAT = 1
# Not under /run, since tuned keeps its profile across a reboot. The epilog's script knows the first two.
SAVED = "/var/lib/shakedown-tune/saved.json"
LOCK = "/run/shakedown-tune/lock"
ACTIVE = "/run/shakedown-tune/active.prom"
_METRIC = """\
# HELP shakedown_tuning_active The tuning profile that is applied on this node.
# TYPE shakedown_tuning_active gauge
shakedown_tuning_active{{profile="{}"}} 1
"""


def boot_id(host: Host) -> str:
    return host.read("/proc/sys/kernel/random/boot_id")


def replace(path: Path, text: str, mode: int) -> None:
    """Replace a file atomically, and sync it to disk before returning."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


@contextlib.contextmanager
def locked(host: Host) -> Iterator[None]:
    host.path(LOCK).parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(host.path(LOCK), os.O_WRONLY | os.O_CREAT, 0o600), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@dataclass
class Journal:
    profile: str
    job: str
    uid: int
    boot: str
    originals: dict[Control, str] = field(default_factory=dict)
    # Originals of controls that appeared only after an earlier change, such as the governors of woken CPUs.
    late: dict[Control, str] = field(default_factory=dict)
    changes: dict[str, list[ControlChange]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # Each knob's value to report, while it holds.
    complete: bool = False

    @classmethod
    def load(cls, host: Host) -> Journal | None:
        try:
            data = json.loads(host.read(SAVED))
            if data.pop("format") != FORMAT:
                raise ValueError("another version wrote it")
            for key in ("originals", "late"):
                data[key] = {Control(*control): value for control, value in data[key]}
            data["changes"] = {
                knob: [ControlChange(Control(*control), value) for control, value in changes]
                for knob, changes in data["changes"].items()
            }
            return cls(**data)
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise TunerRefusal(
                f"{SAVED} can't be read ({error}); reboot the node, and delete that file"
            ) from None

    def save(self, host: Host) -> None:
        pairs = {"originals": list(self.originals.items()), "late": list(self.late.items())}
        replace(host.path(SAVED), json.dumps({"format": FORMAT, **vars(self), **pairs}), 0o600)

    def publish_metric(self, host: Host) -> None:
        replace(host.path(ACTIVE), _METRIC.format(self.profile), 0o644)

    def unsaved_originals(self, host: Host, changes: Iterable[ControlChange]) -> dict[Control, str]:
        """The present values of those controls that have no original yet."""
        fresh = (
            c for c, _ in changes if c.kind != "trigger" and c not in self.originals and c not in self.late
        )
        return {control: controls.read(host, control) for control in fresh}

    def undo(self, host: Host) -> None:
        """Put everything back and forget it, or else keep the originals and say what failed."""
        if self.boot != boot_id(host):
            self.late = {}
            self.originals = {c: value for c, value in self.originals.items() if c.outlives_reboot}
        failures = _restore_values(host, self.late)
        self.late = {control: value for control, value in self.late.items() if control in failures}
        failures |= _restore_values(host, self.originals)
        if failures:
            self.complete = False
            self.save(host)
            more = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
            raise TunerRefusal(f"restoring failed: {next(iter(failures.values()))}{more}")
        host.path(ACTIVE).unlink(missing_ok=True)
        host.path(SAVED).unlink(missing_ok=True)


def is_gone(host: Host, control: Control) -> bool:
    """Whether this is an interrupt that its driver has freed, which leaves nothing to verify or restore."""
    return control.kind == "irq" and not host.path(control.place).exists()


def _restore_values(host: Host, originals: dict[Control, str]) -> dict[Control, str]:
    """Two passes, since controls depend on each other: an energy preference needs its governor back first."""
    failures: dict[Control, str] = {}
    for control, value in [*reversed(originals.items())] * 2:
        failures.pop(control, None)
        try:
            controls.write_and_verify(host, control, value)
        except OSError as error:
            if not is_gone(host, control):
                failures[control] = f"{control} won't go back to {value!r}: {controls.explain(error)}"
    return failures
