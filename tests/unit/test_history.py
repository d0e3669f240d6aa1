import gzip
import json
import random

import pytest
from bench.fleets import Fleet
from bench.synthetic import measurement, write_runs

from shakedown.history import changes, drifts, steps

NODES = [f"n{place:02}" for place in range(12)]


def places(costs):
    """Of the steps, and the two ends of each drift."""
    found = drifts.among(costs, list(steps.find(costs, 0.05)), 0.05)
    return [each.place if isinstance(each, steps.Step) else each[:2] for each in found]


def weeks(directory, *campaigns):
    for week, runs in enumerate(campaigns):
        write_runs(directory / f"w{week}", [run | {"started": 1.7e9 + week * 604800} for run in runs])
    return directory


def took(value, unit="s"):
    return [{"measurements": [measurement("time", value, unit, "lower")]}] * 3


@pytest.mark.parametrize(("noise", "length"), [(0.01, 5), (0.03, 6), (0.03, 12), (0.1, 50)])
def test_noise_seldom_makes_a_step(noise, length):
    draw = random.Random(length)
    assert sum(bool(places([draw.gauss(0, noise) for _ in range(length)])) for _ in range(500)) <= 10


@pytest.mark.parametrize("start", [2, 3, 7])
def test_a_step_of_a_tenth_is_found_where_it_is(start):
    draw = random.Random(0)
    series = ([draw.gauss(0.105 * (place >= start), 0.01) for place in range(12)] for _ in range(200))
    assert sum(places(each) == [start] for each in series) >= 185


def test_one_odd_value_is_no_step_and_a_recovery_is_a_second():
    assert places([0, 0, 0, 0, 0.3, 0, 0, 0]) == []
    assert places([0, 0, 0, 0, 0.3, 0.3, 0.3, 0, 0]) == [4, 7]


def test_a_large_step_after_the_first_campaign_is_found_and_an_odd_second_value_is_none():
    assert places([0, 0.3, 0.3, 0.3, 0.3, 0.3]) == [1]
    assert places([0, 0.3, 0, 0, 0, 0]) == []


@pytest.mark.parametrize(("rate", "start", "end"), [(0.02, 0, 15), (0.1, 0, 15), (0.04, 5, 11)])
def test_a_drift_is_told_as_one(rate, start, end):
    draw, told = random.Random(0), 0
    for _ in range(100):
        found = places([draw.gauss(rate * min(max(at - start, 0), end - start), 0.005) for at in range(16)])
        told += found == [pytest.approx((start, end), abs=1)]
    assert told >= 90


def test_two_steps_the_same_way_are_no_drift():
    draw = random.Random(0)
    series = ([draw.gauss(0.1 * (at // 4), 0.005) for at in range(12)] for _ in range(100))
    assert sum(places(each) == [4, 8] for each in series) >= 90


def test_a_drift_is_told_with_its_dates(tmp_path, cli):
    done = cli("history", weeks(tmp_path, *(took(100 + 2.5 * week) for week in range(11))))
    assert "drifted from 100 to 125 s, 20.0% worse, over the 10 campaigns since 2023-11-14" in done.stdout
    assert done.stdout.endswith("1 drift in 11 campaigns.\n")


def test_campaigns_that_failed_are_an_outage_and_one_failed_run_is_not(tmp_path, cli):
    failed = [{"status": "failed", "provenance": {"kernel": "6.2"}}] * 3
    fine = [run | {"provenance": {"kernel": "6.1"}} for run in took(10)]
    weeks(tmp_path, fine, fine + failed[:1], fine, fine, *[failed] * 4, fine)
    assert [(m.campaign, m.kind, m.after, m.held, m.changed) for m in changes.trace([tmp_path]).marks] == [
        ("w4", "outage", 0, 4, ["kernel (6.1 -> 6.2)"]),
        ("w8", "recovery", 100, 1, ["kernel (6.2 -> 6.1)"]),
    ]
    assert "app runs that are ok: 3/3 3/4 3/3 3/3 | 0/3 0/3 0/3 0/3 | 3/3" in cli("history", tmp_path).stdout


def test_a_series_goes_on_through_a_change_of_unit(tmp_path):
    found = changes.trace([weeks(tmp_path, *[took(10)] * 3, *[took(12500, "ms")] * 3, took(9, "ticks"))])
    assert [(mark.campaign, mark.before, mark.after, mark.unit) for mark in found.marks] == [
        ("w3", 10, 12.5, "s")
    ]
    assert found.cautions == ["app time has the units s and ticks, which don't convert, so each is a series"]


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
