"""The rules of core/results.py and core/units.py. Each test puts one question to every reader."""

import json
import re
import time

import pytest
from pretend import run_blocks
from report_reader import Report
from sites import site
from synthetic import measurement, timed, write_runs

from shakedown import predict
from shakedown.adaptive.search.outcome import outcomes
from shakedown.adaptive.waves import add_wave
from shakedown.analysis import compare, derived, load
from shakedown.analysis.best import best_by_workload, best_overall
from shakedown.core.campaign import Campaign
from shakedown.core.run.output import read_output
from shakedown.core.units import in_base
from shakedown.explain import explain
from shakedown.history.changes import trace
from shakedown.node.exporter.series import Results
from shakedown.node.exporter.watch import Limits, Watcher
from shakedown.node.runner import per_node
from shakedown.outliers import limits
from shakedown.outliers.detection import find
from shakedown.plan.design import design
from shakedown.plan.write import write

APPLICATION = {"name": "app", "summary": "An application", "command": ["app"], "runs_in": "host"}
JITTER = (0.999, 1.0, 1.001)


def repeated(scale=1.0):
    """The first is 9, the last is 1, the mean is 4 and the median is 2."""
    return [measurement("time", scale * value, "s", "lower") for value in (9, 2, 1)]


def blocks(factors, measure, **fields):
    return [
        {"block": f"b{number}", "factors": factors, "measurements": measure(jitter), **fields}
        for number, jitter in enumerate(JITTER)
    ]


def exported(campaign, series):
    watcher = Watcher(campaign.parent, Limits())
    watcher.refresh(time.time())
    page = Results(watcher).render(time.time()).decode()
    return sorted(float(value) for value in re.findall(rf"^{series}\{{.*\}} (\S+)", page, re.MULTILINE))


def searched(tmp_path, perform):
    study = {"name": "tune", "workloads": ["cg"], "search": True}
    study["factors"] = {"env.A": list("abcd"), "env.B": list("abc"), "nodes": [2]}
    (tmp_path / "study.yml").write_text(json.dumps(study))
    directory, more = write(design(tmp_path / "study.yml", site(), {}), tmp_path / "tune")[1], True
    while more:
        confirming = "confirm_from" in Campaign(directory).header["search"]
        run_blocks(directory, lambda run, confirming=confirming: perform(run["factors"], confirming))
        more, _ = add_wave(directory)
    return directory


@pytest.fixture
def nine_two_one(tmp_path):
    slow = blocks({"mpi": "slow"}, lambda jitter: [measurement("time", 3 * jitter, "s", "lower")])
    return write_runs(tmp_path / "c", blocks({"mpi": "fast"}, repeated) + slow)


def test_a_repeated_metric_is_its_median_in_compare(nine_two_one):
    (found,) = compare(nine_two_one)
    assert (found.baseline_side.typical, found.baseline_side.used) == (pytest.approx(2), 3)


def test_a_repeated_metric_is_its_median_in_the_table(nine_two_one):
    (row,) = derived.typical(load(nine_two_one)).filter(mpi="fast").iter_rows(named=True)
    assert (row["min"], row["value"], row["max"]) == pytest.approx([2 * jitter for jitter in JITTER])
    assert [entry.relative for entry in best_overall(load(nine_two_one)).entries] == pytest.approx([1, 2 / 3])


def test_a_repeated_metric_is_its_median_in_explain(nine_two_one):
    (found,) = explain(nine_two_one)
    assert (found.faster, found.extra_seconds) == ("fast", 3 - 2)


def test_a_repeated_metric_is_its_median_in_the_exporter(nine_two_one):
    assert exported(nine_two_one, "shakedown_config_result") == [2, 3]
    assert exported(nine_two_one, "shakedown_result")[:3] == pytest.approx([2 * jitter for jitter in JITTER])


def test_a_repeated_metric_is_its_median_in_the_reports_list_of_runs(nine_two_one):
    assert Report(nine_two_one).runs()[1]["result"] == "time 2 s"


def as_planned(tmp_path, **keys):
    """A workload as the runner gets it."""
    (tmp_path / "app.yml").write_text(json.dumps(APPLICATION | keys))
    (tmp_path / "study.yml").write_text(json.dumps({"name": "s", "workloads": ["./app.yml"]}))
    directory = write(design(tmp_path / "study.yml", site(), {}), tmp_path / "planned")[1]
    return Campaign(directory).plan()["workloads"]["app"]


def printed(measurements):
    begin = {"kind": "begin", "format": 1, "benchmark": "app", "ranks": 1, "threads": 1, "parameters": {}}
    lines = [begin, *({"kind": "measurement", **each} for each in measurements)]
    lines.append({"kind": "end", "passed": True, "detail": ""})
    return "".join(f"@shakedown {json.dumps(line)}\n" for line in lines)


def test_a_repeated_metric_is_its_median_in_the_runner(tmp_path):
    metrics = {"time": {"unit": "s", "better": "lower"}, "solve": {"from": "time", "unit": "s"}}
    check = {"metric": "time", "value": 2, "tolerance": 0}
    workload = as_planned(tmp_path, parser="shakedown", metrics=metrics, check=check)
    parsed = read_output(workload, printed(measurement("time", value, "s", None) for value in (9, 2, 1)), {})
    assert parsed.status == "ok"
    assert parsed.measurements == [*repeated(), measurement("solve", 2, "s", "lower")]
    node = {"status": "ok", "measurements": parsed.measurements, "proof": [], "flags": {}}
    record, _ = per_node.merge(workload, {"n1": (node, "")})
    assert {each["value"] for each in record["measurements"]} == {2}


def test_a_metric_that_the_workload_defines_replaces_the_parsers_of_that_name(tmp_path):
    metrics = {"time": {"from": "solve", "unit": "s", "better": "lower"}}
    output = printed([measurement("time", 9, "s", "lower"), measurement("solve", 1, "s", "lower")])
    parsed = read_output(as_planned(tmp_path, parser="shakedown", metrics=metrics), output, {})
    assert [(each["metric"], each["value"]) for each in parsed.measurements] == [("solve", 1), ("time", 1)]


def test_a_repeated_metric_is_its_median_in_predict(tmp_path):
    runs = [run for nodes in (2, 4, 8, 16) for run in blocks({"nodes": str(nodes)}, repeated)]
    (found,) = predict.on_nodes(write_runs(tmp_path / "c", runs), [32])
    assert found.estimate.measured == 2


def test_a_repeated_metric_is_its_median_in_a_search(tmp_path):
    def perform(factors, _):
        """By its first, its last or its mean, env.A=c would be the worst."""
        values = (9, 2, 1, 2, 8) if factors["env.A"] == "c" else (3,)
        return {"measurements": [measurement("time", value, "s", "lower") for value in values]}

    (found,) = outcomes(Campaign(searched(tmp_path, perform)))
    assert (found.winner["env.A"], found.gain.winner) == ("c", 2)


def test_a_repeated_metric_is_one_repeat_in_outliers(tmp_path):
    campaign = Campaign(write_runs(tmp_path / "c", [{"hosts": ["n1"], "measurements": repeated()}]))
    assert find(campaign, [limits.parse("time<=2")]).findings == []
    (named,) = find(campaign, [limits.parse("time<=1.5")]).findings
    assert (named.kind, named.reasons[0].facts["value"], named.reasons[0].facts["repeats"]) == ("node", 2, 1)


def test_a_repeated_metric_is_its_median_in_history(tmp_path):
    for day in range(6):
        write_runs(tmp_path / f"c{day}", [{"started": 86400 * day, "measurements": repeated(1 + day // 4)}])
    assert [(mark.before, mark.after) for mark in trace([tmp_path]).marks] == [(2, 4)]


@pytest.mark.parametrize(
    ("names", "main"),
    [
        (["rate", "time", "grind_time"], "grind_time"),
        (["triad", "time"], "time"),
        (["copy", "triad"], "triad"),
        (["mpi_share", "elapsed", "setup"], "elapsed"),
    ],
)
def test_every_reader_takes_the_same_main_metric(tmp_path, names, main):
    def measure(scale):
        return lambda jitter: [measurement(name, scale * jitter, "s", "lower") for name in names]

    runs = [
        run
        for mpi, scale in (("a", 1), ("b", 2))
        for nodes in (2, 4, 8, 16)
        for run in blocks({"mpi": mpi, "nodes": str(nodes)}, measure(scale))
    ]
    campaign = write_runs(tmp_path / "c", runs)
    metrics = {name: {"pattern": r"(\d+)", "unit": "s", "better": "lower"} for name in names}
    (tmp_path / "app.yml").write_text(json.dumps(APPLICATION | {"metrics": metrics}))
    study = {"name": "tune", "workloads": ["./app.yml"], "factors": {"env.A": list("abcd")}, "search": True}
    (tmp_path / "study.yml").write_text(json.dumps(study))
    search = write(design(tmp_path / "study.yml", site(), {}), tmp_path / "tune")[1]
    answers = {
        "derived": set(derived.leading(derived.typical(load(campaign)))["metric"]),
        "best": {ranking.metric for ranking in best_by_workload(load(campaign))},
        "explain": {each.comparison.metric for each in explain(campaign)},
        "predict": {each.metric for each in predict.on_nodes(campaign, [32])},
        "search": {each.metric for each in outcomes(Campaign(search))},
    }
    assert answers == {reader: {main} for reader in answers}


def test_no_reader_judges_by_the_runs_that_chose_a_winner(tmp_path):
    def perform(factors, confirming):
        """env.A=c is lucky in the rounds, and slower than the baseline on fresh runs."""
        seconds = 10 if factors["env.A"] != "c" else 12 if confirming else 5
        return {"measurements": [measurement("time", seconds, "s", "lower")]}

    campaign = searched(tmp_path, perform)
    table = load(campaign)
    (compared,) = compare(campaign)
    assert (compared.verdict, compared.ratio) == ("worse", pytest.approx(10 / 12))
    ranking = [(entry.factors["env.A"], entry.relative) for entry in best_overall(table).entries]
    assert ranking == [("a", 1), ("c", pytest.approx(compared.ratio))]
    assert sorted(derived.typical(table)["value"]) == [10, 12]
    assert exported(campaign, "shakedown_config_result") == [10, 12]
    assert (len(table), len(table.filter(selected=False))) == (len(Campaign(campaign).runs), 2 * 5)


def test_no_reader_judges_by_a_retest(tmp_path):
    runs = timed([2, 2, 9, 9, 9], {"mpi": "a"}) + timed([4, 4, 4, 4, 4], {"mpi": "b"})
    campaign = write_runs(tmp_path / "c", runs, retest={"budget": 0, "from": 2})
    assert compare(campaign)[0].baseline_side.typical == 2
    assert sorted(derived.typical(load(campaign))["value"]) == [2, 4]
    assert best_overall(load(campaign)).entries[0].factors == {"mpi": "a"}
    assert exported(campaign, "shakedown_config_result") == [2, 4]


@pytest.mark.parametrize(
    ("unit", "other", "value"),
    [
        ("minutes", "s", 60),
        ("Seconds", "ms", 1000),
        ("days", "hrs", 24),
        ("microseconds", "ns", 1000),
        ("node-hours", "node-s", 3600),
        ("kWh", "joules", 3.6e6),
        ("steps per second", "steps/min", 60),
        ("GB / second", "MB/s", 1000),
        ("us/d", "ns/day", 1000),
    ],
)
def test_what_imports_with_a_direction_also_converts(tmp_path, cli, unit, other, value):
    rows = ["workload,metric,value,unit,site", f"app,cost,1,{unit},a", f"app,cost,{value},{other},b"]
    (tmp_path / "results.csv").write_text("\n".join(rows) + "\n")
    cli("import", tmp_path / "results.csv", "--into", tmp_path / "c")
    assert [each.ratio for each in compare(tmp_path / "c")] == [pytest.approx(1)]


@pytest.mark.parametrize(("unit", "other"), [("ns/day", "hours/ns"), ("node-hours", "h"), ("MB/s", "MB")])
def test_units_that_are_no_multiples_keep_apart(unit, other):
    assert in_base(unit)[0] != in_base(other)[0]
