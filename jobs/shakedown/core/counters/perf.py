"""Count processor events over a whole node, where the kernel permits it. Counting raises no interrupts."""

from __future__ import annotations

import errno
import os
import resource
import struct
from collections.abc import Collection, Mapping

_SYSCALL = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "ppc64le": 319}
_ATTR_BYTES = 64
_READ_TIMES_ENABLED_AND_RUNNING = 3
_CLOSE_ON_EXEC = 8
_SPARE_FILES = 64
_LEAST_SHARE_COUNTED = 0.5


def _open(kind: int, config: int, cpu: int) -> int:
    try:
        import ctypes

        call = _SYSCALL[os.uname().machine]
    except (ImportError, KeyError):
        raise OSError(errno.ENOSYS, "this Python or processor can't call perf_event_open") from None
    fields = struct.pack("IIQQQQ", kind, _ATTR_BYTES, config, 0, 0, _READ_TIMES_ENABLED_AND_RUNNING)
    attr = ctypes.create_string_buffer(fields, _ATTR_BYTES)
    rest = map(ctypes.c_long, (-1, cpu, -1, _CLOSE_ON_EXEC))
    descriptor: int = ctypes.CDLL(None, use_errno=True).syscall(ctypes.c_long(call), attr, *rest)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _reason(error: OSError) -> str:
    if error.errno in (errno.EACCES, errno.EPERM):
        return "not permitted; it needs kernel.perf_event_paranoid at 0 or less"
    if error.errno in (errno.ENOENT, errno.EOPNOTSUPP, errno.ENODEV):
        return "the processor, or its hypervisor, offers no such counter"
    return error.strerror or str(error)


class Events:
    """Counts events, each given by its type and config, from creation until `close`."""

    def __init__(self, cpus: Collection[int], events: Mapping[str, tuple[int, int]]) -> None:
        self.unavailable: dict[str, str] = {}
        self._files: dict[str, list[int]] = {}
        room = resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_FILES
        for name, (kind, config) in events.items():
            files: list[int] = []
            try:
                if room < len(cpus):
                    raise OSError(errno.EMFILE, "it needs an open file for each CPU; raise `ulimit -n`")
                files.extend(_open(kind, config, cpu) for cpu in cpus)
            except OSError as error:
                self.unavailable[name] = _reason(error)
                for file in files:
                    os.close(file)
            else:
                self._files[name] = files
                room -= len(files)

    def close(self) -> dict[str, float]:
        counts = {}
        for name, files in self._files.items():
            readings = []
            for file in files:
                try:
                    readings.append(struct.unpack("QQQ", os.read(file, 24)))
                except (OSError, struct.error):
                    readings.append((0, 0, 0))
                os.close(file)
            if readings and all(ran > _LEAST_SHARE_COUNTED * on for _, on, ran in readings):
                counts[name] = float(round(sum(count * on / ran for count, on, ran in readings)))
            else:
                self.unavailable[name] = "another program held the processor's counters for most of the run"
        self._files = {}
        return counts
