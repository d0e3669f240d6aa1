import csv
import gzip
import io
import json
import random
from xml.etree import ElementTree

import pytest
from bench.fleets import Fleet
from bench.synthetic import measurement, write_runs

from shakedown.core.errors import InputError
from shakedown.history import changes, chart, drifts, formats, selection, steps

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


def two_workloads(directory):
    """app steps in its ninth week. ping has a steady curve, and fails in its last week."""
    ping = {"workload": "ping", "measurements": [measurement("latency", 2, "us", "lower", bytes=8)]}
    campaigns = [[*took(10 if week < 8 else 12.5), *[ping] * 3] for week in range(11)]
    return weeks(directory, *campaigns, [*took(12.5), *[{"workload": "ping", "status": "failed"}] * 3])


def rows_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_with_no_argument_the_sites_campaigns_are_shown_by_date_and_name_though_nothing_stepped(
    tmp_path, cli
):
    (tmp_path / "site.json").write_text("{}")
    weeks(tmp_path / "campaigns/patrol", took(10), took(10.1))
    assert rows_of(cli("history", cwd=tmp_path).stdout) == [
        "app time, s: 10 10.1",
        "2023-11-14 22:13 UTC w0 10",
        "2023-11-21 22:13 UTC w1 10.1",
        "",
        "0 steps in 2 campaigns.",
    ]


def test_a_directory_without_campaigns_is_said_to_be_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="holds no campaigns"):
        selection.campaigns_nearby()


def test_a_history_is_narrowed_to_a_workload_or_a_metric(tmp_path):
    whole = changes.trace([two_workloads(tmp_path)])
    assert "and 2 earlier campaigns" in formats.as_table(whole)
    timed = rows_of(formats.as_table(selection.narrowed(whole, [], ["TIME"]), in_full=True))
    assert timed[1] == "2023-11-14 22:13 UTC w0 10"
    assert timed[9] == "2024-01-09 22:13 UTC w8 12.5 step, 20.0% worse"
    assert timed[-1] == "1 step in 12 campaigns."
    assert [mark.kind for mark in selection.narrowed(whole, ["ping"], ["latency"]).marks] == ["outage"]
    with pytest.raises(InputError, match=r"--workload pong: .*did you mean 'ping'"):
        selection.narrowed(whole, ["pong"], [])
    with pytest.raises(InputError, match="--metric latency: "):
        selection.narrowed(whole, ["app"], ["latency"])


def test_the_csv_has_every_value(tmp_path):
    rows = list(csv.DictReader(io.StringIO(formats.as_csv(changes.trace([two_workloads(tmp_path)])))))
    timed = [(row["campaign"], float(row["value"]), row["change"]) for row in rows if row["metric"] == "time"]
    assert timed == [(f"w{week}", 10 if week < 8 else 12.5, "step" * (week == 8)) for week in range(12)]


def test_the_chart_marks_a_step_at_its_campaigns_point(tmp_path, cli):
    drawn = ElementTree.fromstring(cli("history", two_workloads(tmp_path), "--format", "svg").stdout)
    across = {each[0].text: each.get("d").split()[0] for each in drawn.findall("{*}path") if len(each)}
    rule = across["went from 10 to 12.5 s, 20.0% worse; held for 4 campaigns"]
    assert rule == across["2024-01-09 22:13 w8: 12.5 s"] != across["2024-01-02 22:13 w7: 10 s"]
    assert {"w8: step, 20.0% worse", "w11: outage", "2024-01-30", "w11"} <= set(drawn.itertext())


def test_one_campaign_makes_a_chart_and_none_does_not(tmp_path):
    assert "w0: 10 s" in chart.as_svg(changes.trace([weeks(tmp_path, took(10))]))
    with pytest.raises(InputError, match="no campaign has a dated result"):
        chart.as_svg(changes.trace([]))
