"""Imaginary campaigns with known answers, for each of the report's sections."""

import gzip
import itertools
import json
import random

from synthetic import measurement, write_runs

HOSTILE = """</script><img src=x onerror="window.hacked=1">'{{ 7*7 }}<!--"""


class Extras:
    """The files beside a campaign's records."""

    def __init__(self):
        self.data = bytearray()

    def text(self, text):
        return self._add(text.encode())

    def packed(self, value):
        return self._add(gzip.compress(json.dumps(value).encode(), 1))

    def _add(self, data):
        self.data += data
        return {"file": "records/extras", "offset": len(self.data) - len(data), "length": len(data)}

    def write(self, directory, runs, **header):
        write_runs(directory, runs, **header)
        (directory / "records/extras").write_bytes(self.data)
        return directory


def shape(nodes, ranks, threads=1):
    return {"nodes": nodes, "ranks": ranks, "threads": threads, "cores_per_node": 16}


def repeated(configurations, blocks=5):
    """Each run once in each block. Noise of 0.2% leaves the middle block, and so every median, exact."""
    chance = random.Random(0)
    for run in configurations:
        for block, step in enumerate(chance.sample(range(blocks), blocks)):
            noise = 1 + 0.002 * (step - blocks // 2)
            found = [{**each, "value": each["value"] * noise} for each in run["measurements"]]
            yield {**run, "block": f"b{block}", "measurements": found}


def seconds(value):
    return measurement("time", value, "s", "lower")


def layouts(directory):
    """With SMT, half the nodes take 1.6 times as long for one code and 2.5 times for the other."""
    runs = [
        {"workload": name, "factors": {"layout": layout}, "shape": held, "measurements": [seconds(time)]}
        for name, layout, held, time in [
            ("pic", "mpi", shape(4, 64), 100),
            ("pic", "smt", shape(2, 64), 160),
            ("lattice", "mpi", shape(4, 64), 25),
            ("lattice", "smt", shape(2, 64), 62.5),
        ]
    ]
    for layout, pairs in itertools.product(["mpi", "smt"], [1, 16]):
        points = [
            measurement(name, value, "us", "lower", bytes=size, pairs=pairs)
            for size, both in [(1024, 12), (8192, 40), (65536, 18), (2**21, 11)]
            for name, value in [
                ("comm", 10),
                ("work", 10),
                ("both", both + (layout == "smt") + (pairs > 1) * 3),
            ]
        ]
        runs.append({"workload": "overlap", "factors": {"layout": layout}, "measurements": points})
    runs[4]["measurements"] += runs.pop(5)["measurements"]
    runs[5]["measurements"] += runs.pop(6)["measurements"]
    return write_runs(
        directory,
        repeated(runs),
        sections=["per-node", "overlap", "balance"],
        system={"nodes": 1000},
        workloads={
            "pic": {"kind": "proxy", "stands_for": ["GTC"]},
            "lattice": {"kind": "proxy", "stands_for": ["MILC"]},
            "overlap": {"kind": "micro"},
        },
    )


def profile(ranks, mpi_seconds, timeline=False):
    """Each rank computes for 6 s, and sends 1 MiB to the next rank and 4 KiB to a distant one."""

    def cell(function, up_to, calls, share):
        messages = 0 if up_to is None else calls * ranks
        totals = {"calls": calls * ranks, "seconds": share * mpi_seconds * ranks, "messages": messages}
        return {"function": function, "up_to": up_to, **totals, "bytes": messages * (up_to or 0)}

    flows = [[rank, (rank + 1) % ranks, 256, 2**20] for rank in range(ranks)]
    flows += [[rank, (rank + ranks // 4) % ranks, 4, 4096] for rank in range(ranks)]
    cells = [
        cell("MPI_Isend", 4096, 256, 0.05),
        cell("MPI_Isend", 1024, 4, 0),
        cell("MPI_Wait", 4096, 520, 0.75),
    ]
    phases = [
        ("", 4, 0.2 * mpi_seconds, [cell("MPI_Allreduce", 8, 20, 0.2)], {}),
        ("halo", 2, 0.8 * mpi_seconds, cells, {"point-to-point": flows}),
    ]
    rank = {"seconds": 6 + mpi_seconds, "mpi_seconds": mpi_seconds, "collective_bytes": 160}
    made = {
        "format": 1,
        "library": "Imaginary MPI",
        "ranks": [{"host": f"n{number // 16}", **rank} for number in range(ranks)],
        "families": {"MPI_Isend": "send", "MPI_Wait": "wait", "MPI_Allreduce": "collective"},
        "phases": [
            {
                "name": name,
                "seconds": [work + mpi] * ranks,
                "mpi_seconds": [mpi] * ranks,
                "cells": c,
                "flows": f,
            }
            for name, work, mpi, c, f in phases
        ],
    }
    if timeline:
        tracks = [
            [
                [step / 10 + start, length, function, 0, "halo", 4096]
                for step in range(10)
                for start, length, function in [
                    (0.04 + number % 5 / 200, 0.002, "MPI_Isend"),
                    (0.043 + number % 5 / 200, 0.04 - number % 5 / 200, "MPI_Wait"),
                    (0.09, 0.008, "MPI_Allreduce"),
                ]
            ]
            for number in range(ranks)
        ]
        made["timeline"] = {"start": 0, "seconds": 1, "tracks": [{"events": e, "dropped": 0} for e in tracks]}
    return made


def networks(directory, node_counts=(1, 2, 4)):
    """On ib a run takes 8 s, 2 of them in MPI; on tcp it takes 24 s, 18 of them in MPI."""
    extras, timed, profiled = Extras(), [], []
    for (network, in_mpi), nodes in itertools.product([("ib", 2), ("tcp", 18)], node_counts):
        run = {
            "workload": "sweep",
            "factors": {"interconnect": network, "nodes": str(nodes)},
            "shape": shape(nodes, 16 * nodes),
            "measurements": [seconds(6 + in_mpi)],
        }
        timed.append(run)
        share = measurement("mpi_share", 100 * in_mpi / (6 + in_mpi), "%", "lower")
        stored = extras.packed(profile(16 * nodes, in_mpi, timeline=nodes <= 4))
        profiled.append({**run, "measurements": [seconds(999), share], "profiled": True, "profile": stored})
    return extras.write(
        directory,
        [*repeated(timed), *profiled],
        sections=["interconnects", "scaling"],
        workloads={"sweep": {"kind": "proxy", "stands_for": ["SNAP"], "scaling": "weak"}},
    )


def hostile(directory):
    """Markup and formulas in every place where a user's text can be."""
    extras, text = Extras(), HOSTILE
    node = {
        "counters": {"context_switches": 1234, text: 5},
        "devices": {text: {"kind": text, "tx_bytes": 2048}},
    }
    runs = [
        {
            "workload": text,
            "factors": {text: level},
            "measurements": [
                measurement(text, value, text, "higher"),
                *(measurement("curve", value * size, "@unit", "higher", bytes=size) for size in (8, 64)),
            ],
            "phases": {text: 1.0},
            "proof": [{"claim": text, "verdict": "unknown", "detail": text}],
            "flags": {text: text},
            "command": f"srun {text}",
            "hosts": [text],
            "provenance": {text: level},
            "counters": node["counters"],
            "output": extras.text(f"printed {text}"),
            "detail": extras.packed({"nodes": {text: node}}),
        }
        for level, value in [(text, 1), ("=cmd|' /C calc'!A0", 2)]
    ]
    failed = [{**runs[0], "status": "failed", "reason": f"{number} {text}"} for number in range(40)]
    return extras.write(
        directory,
        [*repeated(runs), *failed],
        name=text,
        question=text,
        notes=[text],
        sections=[text, "improvements"],
        skipped=[{"workload": text, "factors": {text: text}, "reason": text}],
        system={"name": text, "cpu": text, "grafana_url": "javascript:window.hacked=1"},
        workloads={text: {"summary": text, "kind": "proxy", "stands_for": [text]}},
    )
