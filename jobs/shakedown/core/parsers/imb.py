"""The Intel MPI Benchmarks: a result for each table, which is one benchmark on one number of ranks."""

from __future__ import annotations

import re

from shakedown.core.parsers.reading import Program, RunBuilder, count, first, is_numeric, number, slug, whole
from shakedown.core.schema import Better

_END = "All processes entering MPI_Finalize"
_COLUMNS: dict[str, tuple[str, str, Better | None]] = {
    "t[usec]": ("latency", "us", "lower"),
    "t_avg[usec]": ("latency", "us", "lower"),
    "t_min[usec]": ("latency_min", "us", "lower"),
    "t_max[usec]": ("latency_max", "us", "lower"),
    "Mbytes/sec": ("bandwidth", "MB/s", "higher"),
    "Msg/sec": ("message_rate", "messages/s", "higher"),
    "t_ovrl[usec]": ("overall", "us", "lower"),
    "t_pure[usec]": ("pure_comm", "us", "lower"),
    "t_CPU[usec]": ("compute", "us", None),
    "overlap[%]": ("overlap", "%", "higher"),
}
_HEADER = re.compile(r"^ *((?:Group +)?(?:#bytes +)?#repetitions .*)\n", re.MULTILINE)


def _record(result: RunBuilder, columns: list[str], body: str) -> None:
    defects, skipped, seen = [], [], set()
    for line in body.split("\n")[:-1]:  # What follows the last line end is not a whole row.
        fields = line.split()
        if re.search("out-of-mem|time-out|int-overflow", line):
            skipped.append(fields[0])
        if len(fields) != len(columns) or not all(map(is_numeric, fields)):
            continue
        row = dict(zip(columns, fields))
        size = whole(row.get("#bytes"))
        if (row.get("Group"), size) in seen:
            result.fail("the rows of several copies are mixed; run one at a time, or use `srun --label`")
        seen.add((row.get("Group"), size))
        defects += [number(row["defects"])] if "defects" in row else []
        for column, (metric, unit, better) in _COLUMNS.items():
            if column not in row or (size == 0 and metric == "bandwidth"):
                continue
            if not result.add(metric, row[column], unit, better, size):
                result.fail(f"it printed '{row[column]}' for {metric}, which is no usable number")
            elif "Group" in row:
                result.measurements[-1].setdefault("at", {})["group"] = row["Group"]
    if defects:
        sound = all(defect == 0 for defect in defects)
        result.judge(sound, "no defects" if sound else "it counted defects in the data received")
    if skipped:
        result.flags["sizes-left-out"] = f"IMB gave up from {skipped[0]} bytes, by its memory or time limit."


def _read_benchmark(name: str, text: str, version: str) -> list[RunBuilder]:
    """One-sided and file benchmarks print a table for each mode."""
    parts = _HEADER.split(text)
    ranks, waiting = count(r"#processes = ", parts[0]), count(r"\( *", parts[0], " additional process")
    groups = re.search(r"\( *(\d+) groups of +(\d{1,9}) process", parts[0])
    results = []
    for index in range(1, max(len(parts), 2), 2):
        result = RunBuilder("imb-" + slug(name).replace("_", "-"), "ok", version=version)
        result.ranks = int(groups[2]) if groups else ranks
        result.describe(mode=first(r"MODE: (\S+)", parts[index - 1]), groups=groups[1] if groups else None)
        result.describe(launched=str(ranks + (waiting or 0)) if ranks else None)
        if index < len(parts):
            _record(result, parts[index].split(), parts[index + 1])
            if "Mbytes/sec" in parts[index] and re.match(r"[234]\.", version):
                result.flags["binary-megabytes"] = (
                    "This IMB's megabyte is 2^20 bytes, 4.9% more than a later one's."
                )
        results.append(result)
    return results


def read(text: str) -> list[RunBuilder]:
    version = first(r"MPI Benchmarks?(?: Suite)? +V?(\d[^,\n]*)", text) or ""
    parts = re.split(r"^ *# Benchmarking +(\S+).*\n", text.partition(_END)[0], flags=re.MULTILINE)
    results = [
        result
        for name, body in zip(parts[1::2], parts[2::2])
        for result in _read_benchmark(name, body, version)
    ] or [RunBuilder("imb", "ok", version=version)]
    ending = RunBuilder("", "ok")
    if _END not in text:
        ending.stop_short(parts[-1], "MPI_Finalize")
    for result in results:
        result.end_like(ending)
        if result.status == "ok" and not result.measurements:
            result.fail("it printed no measurements")
    return results


PROGRAM = Program(
    read,
    opens=(r"# +Intel ?\(R\) MPI Benchmark",),
    inner=(r"# Benchmarking +\S+\n *# (?:#processes|\()",),
    closes=f"# {_END}",
)
