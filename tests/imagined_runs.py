"""Campaigns of an imaginary halo-exchange code on two nodes, worked out from a machine with known faults."""

import math
import random
from dataclasses import dataclass, replace

from report_campaigns import Extras
from synthetic import measurement

STEPS, HALO_BYTES = 1000, 49152


@dataclass(frozen=True)
class Machine:
    latency: float = 10e-6
    bandwidth: float = 1e9
    compute: tuple = (1e-3, 1e-3)  # A step, by rank.
    triad: float = 20.0
    hertz: float = 3e9
    faults: float = 1e4
    lost: int = 0
    needless: int = 0
    out_of_sequence: int = 0  # On RDMA.
    stall: float = 0.0  # Seconds a run, inside MPI.
    taken: tuple = (0.0, 0.0)  # The share of each node's core that other work has.
    overlaps: bool = False  # The code computes between its send and its wait.

    def message(self, size):
        return self.latency + size / self.bandwidth

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def work(self):
        return [own / (1 - taken) for own, taken in zip(self.compute, self.taken, strict=True)]

    @property
    def wait(self):
        hidden = min(self.work) if self.overlaps else 0
        return max(self.message(HALO_BYTES) - hidden, 0) + self.stall / STEPS

    @property
    def seconds(self):
        return STEPS * (self.wait + max(self.work) + self.message(8))


def _track(machine, rank):
    step, work, wait = machine.seconds / STEPS, machine.work[rank], machine.wait
    calls = [
        (0, 0, "MPI_Isend", "halo", HALO_BYTES),
        (work * machine.overlaps, wait, "MPI_Wait", "halo", HALO_BYTES),
        (work + wait, step - work - wait, "MPI_Allreduce", "sum", 8),
    ]
    events = [
        [n * step + start, seconds, call, 0, phase, size]
        for n in range(STEPS - 40, STEPS)
        for start, seconds, call, phase, size in calls
    ]
    return {"events": events, "dropped": 0}


def profile(machine, timeline=False):
    def cell(function, size, seconds):
        counts = {"calls": 2 * STEPS, "messages": 2 * STEPS, "bytes": 2 * STEPS * size}
        return {"function": function, "up_to": 2 ** math.ceil(math.log2(size)), "seconds": seconds, **counts}

    def phase(name, seconds, cells, **flows):
        return {
            "name": name,
            "seconds": seconds,
            "mpi_seconds": seconds if cells else [0, 0],
            "cells": cells,
            "flows": flows,
        }

    work, halo = [STEPS * own for own in machine.work], [STEPS * machine.wait] * 2
    sums = [machine.seconds - own - halo[0] for own in work]
    flows = {"point-to-point": [[rank, 1 - rank, STEPS, STEPS * HALO_BYTES] for rank in (0, 1)]}
    made = {
        "format": 1,
        "library": "Imaginary MPI",
        "ranks": [
            {
                "host": host,
                "seconds": machine.seconds,
                "mpi_seconds": machine.seconds - own,
                "collective_bytes": 0,
            }
            for host, own in zip(("n1", "n2"), work, strict=True)
        ],
        "families": {"MPI_Isend": "send", "MPI_Wait": "wait", "MPI_Allreduce": "collective"},
        "phases": [
            phase("stencil", work, []),
            phase(
                "halo",
                halo,
                [cell("MPI_Isend", HALO_BYTES, 0), cell("MPI_Wait", HALO_BYTES, sum(halo))],
                **flows,
            ),
            phase("sum", sums, [cell("MPI_Allreduce", 8, sum(sums))]),
        ],
    }
    if timeline:
        made["timeline"] = {"start": 0, "seconds": 99, "tracks": [_track(machine, rank) for rank in (0, 1)]}
    return made


def _application(machine, extras, profiled, timeline):
    launch = machine.seconds + 0.1
    nodes = {
        host: {
            "seconds": launch,
            "counters": {},
            "devices": {"eth0": {"kind": "ethernet", "tx_bytes": STEPS * HALO_BYTES}},
            "busy_cpus": {"0": launch},
            "ranks": [{"rank": 0, "cpus": "0", "threads": 1, "cpu_seconds": machine.seconds * (1 - taken)}],
        }
        for host, taken in zip(("n1", "n2"), machine.taken, strict=True)
    }
    run = {
        "workload": "halo",
        "measurements": [measurement("time", machine.seconds, "s", "lower")],
        "phases": {"stencil": STEPS * max(machine.work), "halo": STEPS * machine.wait},
        "seconds": launch,
        "detail": extras.packed({"nodes": nodes}),
        "counters": {
            "cpu_frequency_hertz": machine.hertz,
            "page_faults": machine.faults,
            "tcp_retransmits": machine.lost + machine.needless,
            "tcp_needless_retransmits": machine.needless,
            "roce_sequence_errors": machine.out_of_sequence,
            "ethernet_tx_packets": 70 * STEPS,
        },
    }
    return run | {"profiled": True, "profile": extras.packed(profile(machine, timeline))} if profiled else run


def pingpong(seconds, largest=22):
    points = [
        measurement("latency", 1e6 * seconds(2**n), "us", "lower", bytes=2**n) for n in range(largest + 1)
    ]
    return {"workload": "pingpong", "measurements": points}


def write(directory, machines, profiled=True, micros=True, timeline=False, noise=0.003, **more):
    """`machines` by level of `interconnect`. Five blocks, and a sixth under the profiler."""
    extras, runs, chance = Extras(), [], random.Random(directory.name)
    shape = {"nodes": 2, "ranks": 2, "threads": 1, "cores_per_node": 1}
    for block in range(5 + profiled):
        for level, usual in machines.items():
            luck = chance.lognormvariate(0, noise)
            machine = usual.but(compute=tuple(own * luck for own in usual.compute))
            made = [_application(machine, extras, block == 5, timeline)]
            if micros and block < 5:
                triad = measurement("triad", machine.triad / luck, "GB/s", "higher")
                made += [pingpong(machine.message), {"workload": "stream", "measurements": [triad]}]
            common = {"block": f"b{block}", "factors": {"interconnect": level}, "shape": shape}
            runs += [common | run | more for run in made]
    kinds = {"halo": {"kind": "proxy"}, "pingpong": {"kind": "micro"}, "stream": {"kind": "micro"}}
    return extras.write(directory, runs, workloads=kinds)
