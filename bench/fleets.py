"""Imaginary clusters with known faults, measured as the `acceptance` study would.

`python -m bench.fleets` judges many of 2,000 nodes.
"""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench.synthetic import measurement, write_runs
from shakedown.core.campaign import Campaign
from shakedown.core.levels import pairs as tournament
from shakedown.core.schema import Better, Measurement
from shakedown.outliers.detection import find

Figures = Sequence[tuple[str, float, str, Better]]

NODE_FIGURES: Mapping[str, Figures] = {
    "stream": [(kernel, 200, "GB/s", "higher") for kernel in ("copy", "scale", "add", "triad")],
    "peak-flops": [("peak", 3000, "Gflop/s", "higher")],
    "memory-latency": [("latency", 95, "ns", "lower")],
    "node-hpl": [("hpl", 2.4, "Tflop/s", "higher")],
}
LINK_FIGURES: Figures = [("latency", 1.6, "us", "lower"), ("bandwidth", 18000, "MB/s", "higher")]
ROUNDS, LISTED, PER_SWITCH = 64, 8, 32
NOISE, SLOW, NEAR = 0.01, 0.9, 1.2  # NEAR is the speed within a switch.


def pairs(count: int, rounds: int) -> list[tuple[int, int]]:
    """Those that all-pairs measures."""
    places = list(map(str, range(count)))
    played = tournament.rounds(places, tournament.round_count(count, {"rounds": str(rounds)}))
    return [(int(a), int(b)) for each in played for a, b in each]


@dataclass
class Fleet:
    nodes: Sequence[str]
    seed: int = 0
    slow: dict[str, str] = field(default_factory=dict)  # The workload at which a node is slow.
    slow_links: set[tuple[str, str]] = field(default_factory=set)
    slow_switches: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._draw = np.random.default_rng(self.seed)
        self.switches = {node: f"leaf{place // PER_SWITCH:02}" for place, node in enumerate(self.nodes)}

    @classmethod
    def faulty(cls, count: int, seed: int, slow_nodes: int = 20) -> "Fleet":
        """With one slow switch, and three slow links between switches among the pairs that are measured."""
        fleet = cls([f"n{place:04}" for place in range(count)], seed)
        draw, switches = fleet._draw, fleet.switches
        fleet.slow_switches = {switches[str(draw.choice(fleet.nodes))]}
        rest = [node for node in fleet.nodes if switches[node] not in fleet.slow_switches]
        kinds = [*NODE_FIGURES, "all-pairs"]
        chosen = draw.choice(rest, slow_nodes, replace=False)
        fleet.slow = {str(node): kinds[place % len(kinds)] for place, node in enumerate(chosen)}
        sound = set(rest) - fleet.slow.keys()
        links = ((fleet.nodes[a], fleet.nodes[b]) for a, b in pairs(count, ROUNDS))
        far = [(a, b) for a, b in links if {a, b} <= sound and switches[a] != switches[b]]
        fleet.slow_links = {far[place] for place in draw.choice(len(far), 3, replace=False)}
        return fleet

    @property
    def faults(self) -> set[tuple[str, str]]:
        links = {("link", " to ".join(link)) for link in self.slow_links}
        return {("node", node) for node in self.slow} | {("switch", s) for s in self.slow_switches} | links

    def noise(self) -> float:
        return float(self._draw.normal(1, NOISE))

    def _speed(self, a: str, b: str) -> float:
        ours, theirs = self.switches[a], self.switches[b]
        slow = "all-pairs" in (self.slow.get(a), self.slow.get(b)) or (a, b) in self.slow_links
        return (SLOW if slow or {ours, theirs} & self.slow_switches else 1) * (NEAR if ours == theirs else 1)

    def _network(self, hosts: Sequence[str], rounds: int, listed: int) -> Iterator[Measurement]:
        links = [(hosts[a], hosts[b]) for a, b in pairs(len(hosts), rounds)]
        truth = np.array([self._speed(*link) for link in links])
        for metric, usual, unit, better in LINK_FIGURES:
            speeds = truth * self._draw.normal(1, NOISE, len(links))
            values = (usual * speeds if better == "higher" else usual / speeds).tolist()
            own: dict[str, list[int]] = {host: [] for host in hosts}
            for place in np.argsort(speeds).tolist():
                for end in links[place]:
                    own[end].append(place)
            for place in sorted({place for places in own.values() for place in places[:listed]}):
                yield measurement(
                    metric, values[place], unit, better, node=links[place][0], peer=links[place][1]
                )
            for host, places in own.items():
                yield measurement(
                    f"{metric}_by_node", values[places[len(places) // 2]], unit, better, node=host
                )
                yield measurement(f"{metric}_best_by_node", values[places[-1]], unit, better, node=host)

    def run(
        self, workload: str, hosts: Sequence[str], rounds: int = ROUNDS, listed: int = LISTED
    ) -> dict[str, Any]:
        figures = list(self._network(hosts, rounds, listed)) if workload == "all-pairs" else []
        for metric, usual, unit, better in NODE_FIGURES.get(workload, ()):
            for host, noise in zip(hosts, self._draw.normal(1, NOISE, len(hosts)).tolist(), strict=True):
                speed = noise * (SLOW if self.slow.get(host) == workload else 1)
                value = usual * speed if better == "higher" else usual / speed
                figures.append(measurement(f"{metric}_by_node", value, unit, better, node=host))
        told = {"parameters": f"links={listed} rounds={rounds}"} if workload == "all-pairs" else {}
        return {"workload": workload, "hosts": list(hosts), "measurements": figures, "provenance": told}

    def write(self, directory: Path, repeats: int = 3) -> Path:
        """A campaign, with the fleet's topology.conf in it."""
        write_runs(
            directory, (self.run(w, self.nodes) for _ in range(repeats) for w in (*NODE_FIGURES, "all-pairs"))
        )
        lines = (f"SwitchName={switch} Nodes={node}\n" for node, switch in self.switches.items())
        (directory / "topology.conf").write_text("".join(lines))
        return directory


def misjudged(fleet: Fleet, directory: Path) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """The faults that were missed, and the names that were false."""
    result = find(Campaign(directory), switches=fleet.switches)
    named = {(str(each.kind), each.name) for each in result.findings if each.is_bad}
    return fleet.faults - named, named - fleet.faults


def main(fleets: int) -> None:
    for seed in range(fleets):
        fleet = Fleet.faulty(2000, seed, (1, 20, 200)[seed % 3])
        with tempfile.TemporaryDirectory() as scratch:
            missed, false = misjudged(fleet, fleet.write(Path(scratch, "fleet")))
        print(
            f"seed {seed}: {len(fleet.faults)} faults; missed {sorted(missed)}; false {sorted(false)}",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
