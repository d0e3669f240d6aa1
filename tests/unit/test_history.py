import gzip
import json
import random

import pytest
from bench.fleets import Fleet
from bench.synthetic import measurement, write_runs

from shakedown.history import changes, steps

NODES = [f"n{place:02}" for place in range(12)]


def places(costs):
    return [step.place for step in steps.find(costs, 0.05)]


@pytest.mark.parametrize(("noise", "length"), [(0.01, 5), (0.03, 6), (0.03, 12), (0.1, 50)])
def test_noise_seldom_makes_a_step(noise, length):
    draw = random.Random(length)
    assert sum(bool(places([draw.gauss(0, noise) for _ in range(length)])) for _ in range(500)) <= 10


def test_a_step_of_a_tenth_is_found_where_it_is():
    draw = random.Random(0)
    series = ([draw.gauss(0.105 * (place >= 7), 0.01) for place in range(12)] for _ in range(200))
    assert sum(places(each) == [7] for each in series) >= 185


def test_one_odd_value_is_no_step_and_a_recovery_is_a_second():
    assert places([0, 0, 0, 0, 0.3, 0, 0, 0]) == []
    assert places([0, 0, 0, 0, 0.3, 0.3, 0.3, 0, 0]) == [4, 7]


def test_a_history_marks_the_fleets_step_and_a_nodes_with_what_changed(tmp_path, cli):
    for week in range(8):
        up = NODES[: 11 if week == 2 else 12]
        stream = Fleet(up, week, {"n03": "stream"} if week >= 6 else {}).run("stream", up)
        told = {n: {"provenance": {"bios": "B2" if n == "n03" and week >= 6 else "B1"}} for n in up}
        packed = gzip.compress(json.dumps({"nodes": told}).encode())
        stream |= {
            "detail": {"file": "d", "offset": 0, "length": len(packed)},
            "factors": {"nodes": str(len(up))},
        }
        solver = {
            "measurements": [measurement("time", 12.5 if week >= 4 else 10, "s", "lower")],
            "provenance": {"kernel": "6.2" if week >= 4 else "6.1"},
        }
        runs = [run | {"started": 1.7e9 + week * 604800} for run in (stream, solver)]
        (write_runs(tmp_path / f"w{9 - week}", runs) / "d").write_bytes(packed)
    write_runs(tmp_path / "imported", [solver])
    found = changes.trace([tmp_path])
    assert {(mark.campaign, mark.node, mark.held, *mark.changed) for mark in found.marks} == {
        ("w5", None, 4, "kernel (6.1 -> 6.2)"),
        ("w3", "n03", 2, "bios (B1 -> B2)"),
    }
    done = cli("history", tmp_path)
    assert "app time, s: 10 10 10 10 | 12.5 12.5 12.5 12.5" in done.stdout
    assert "20.0% worse" in done.stdout
    assert "imported: is left out" in done.stderr
