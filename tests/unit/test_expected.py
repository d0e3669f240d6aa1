"""Expected values and nominal rates stand beside the results that they describe, and beside no others."""

import gzip
import json
import re
import statistics
import subprocess
import sys

import pytest
import recorded
import yaml
from pretend import run_blocks
from report_reader import Report
from sites import site, site_file
from synthetic import measurement, timed, write_runs

from shakedown import expected
from shakedown.adaptive.waves import add_wave
from shakedown.core import results
from shakedown.core.campaign import PLAN, Campaign
from shakedown.core.errors import InputError
from shakedown.paths import ROOT
from shakedown.plan.design import design
from shakedown.plan.write import write

FIGURES = {
    "cg": measurement("time", 10, "s", "lower"),
    "stream": measurement("triad", 180, "GB/s", "higher"),
    "alltoall": measurement("injection_large", 20_000, "MB/s", "higher"),
}
BANDWIDTH = measurement("bandwidth_large", 20_000, "MB/s", "higher")
CG = {"workload": "cg", "metric": "time", "value": "10 s"}


@pytest.fixture
def ran(tmp_path):
    """A campaign of the example site, in its shared directory."""

    def make(name="now", on=None, change=lambda run: {}, **study):
        path = tmp_path / "study.yml"
        path.write_text(json.dumps({"name": name, "workloads": ["cg"], "repeats": 3} | study))
        directory = write(design(path, on or site(), {}), tmp_path / "campaigns" / name)[1]
        run_blocks(directory, lambda r: {"measurements": [FIGURES.get(r["workload"], BANDWIDTH)]} | change(r))
        return directory

    site_file(tmp_path)
    return make


@pytest.fixture
def written(tmp_path):
    def make(*entries, name="mine.yml", **keys):
        (tmp_path / name).write_text(yaml.safe_dump({**keys, "expected": list(entries)}, sort_keys=False))
        return tmp_path / name

    return make


def shown(directory, source=None):
    """What stands beside each configuration's first metric, by its levels; and the cautions."""
    campaign, groups, found = Campaign(directory), {}, {}
    expectations = expected.load(source, campaign)
    for run in filter(results.is_timed, campaign.runs):
        groups.setdefault(" ".join(run["factors"].values()), []).append(run)
    for levels, runs in groups.items():
        first = runs[0]["measurements"][0]
        value = statistics.median(run["measurements"][0]["value"] for run in runs)
        if beside := expectations.beside(runs, first["metric"], value, first["unit"]):
            found[levels] = beside
    return found, " | ".join(expectations.cautions())


@pytest.mark.parametrize(
    ("entry", "value", "share"),
    [
        ({"value": "8000 ms"}, "8", "125%, worse"),
        ({"value": "0.25", "unit": "minutes"}, "15", "66.7%, better"),
        ({"value": "10.4s"}, "10.4", "96.2%, within 5%"),
        ({"value": "8 s", "tolerance": "25 %"}, "8", "125%, within 25%"),
        ({"value": "10.4 s", "tolerance": 0}, "10.4", "96.2%, better"),
    ],
)
def test_a_value_is_converted_and_judged_by_the_metrics_direction(ran, written, entry, value, share):
    found, cautions = shown(ran(), written(CG | entry, source="the tender"))
    assert (found[""].expected, found[""].share, found[""].source, cautions) == (
        value,
        share,
        "the tender",
        "",
    )


@pytest.mark.parametrize(
    ("study", "needed"),
    [
        ({"size": "study"}, {"size": "study"}),
        ({"factors": {"nodes": [4]}}, {"nodes": 4}),
        ({"factors": {"ranks_per_node": [4]}}, {"nodes": 2, "ranks": 8}),
        ({"workloads": [{"name": "cg", "parameters": {"scaling": "strong"}}]}, {"param.scaling": "strong"}),
        ({"size": "smoke", "factors": {"nodes": [1]}}, {"size": "smoke", "nodes": 1}),
    ],
)
def test_a_value_stands_beside_other_work_only_if_it_names_that(ran, written, study, needed):
    directory = ran(**study)
    found, cautions = shown(directory, written(CG))
    assert not found
    assert yaml.safe_load(re.search(r"add (\{.*\}) to its `levels`", cautions)[1]) == needed
    for levels in (needed, dict.fromkeys(needed, "any")):
        found, cautions = shown(directory, written(CG | {"levels": levels}))
        assert (len(found), cautions) == (1, "")


def test_a_layout_that_changes_the_rank_count_is_other_work(ran, written):
    directory = ran(factors={"layout": ["mpi", "unbound", "mpi-smt"]})
    assert shown(directory, written(CG))[0].keys() == {"mpi", "unbound"}
    assert shown(directory, written(CG | {"levels": {"layout": "mpi-smt"}}))[0].keys() == {"mpi-smt"}


def test_a_nodes_own_figure_holds_on_any_number_of_nodes(ran, written):
    entry = {"workload": "Stream", "metric": "Triad", "value": "0.2 TB/s"}
    found, _ = shown(ran(workloads=["stream"], factors={"nodes": [1, 4]}), written(entry))
    assert {levels: each.share for levels, each in found.items()} == dict.fromkeys("14", "90.0%, worse")


def test_the_entry_with_more_levels_wins_and_a_tie_shows_neither(ran, written):
    directory = ran(factors={"interconnect": ["ib", "tcp"]})
    over_tcp = CG | {"value": "20 s", "levels": {"interconnect": "tcp"}}
    found, _ = shown(directory, written(CG, over_tcp))
    assert {levels: each.expected for levels, each in found.items()} == {"ib": "10", "tcp": "20"}
    found, cautions = shown(directory, written(CG, over_tcp, CG | {"levels": {"nodes": 2}}))
    assert found.keys() == {"ib"}
    assert re.search(r"mine.yml:5 and \S+mine.yml:10 hold for the same result", cautions)


def test_each_entry_that_matches_nothing_is_reported_with_its_line(ran, written):
    faults = {
        "the metric is in s": {"value": "10 GB/s"},
        "give the value in that": {"value": 10},
        "did you mean 'time'": {"metric": "tiem"},
        "did you mean 'stream'": {"workload": "straem"},
        "did you mean 'nodes'": {"levels": {"node": 2}},
        "it is for nodes=4 or 8, and the nearest run has 2": {"levels": {"nodes": [4, 8]}},
        "the entries for hpcg match no result": {"workload": "hpcg"},
    }
    found, cautions = shown(ran(), written(*(CG | entry for entry in faults.values())))
    assert not found
    assert [text for text in faults if text not in cautions] == []
    assert len(set(re.findall(r"mine.yml:(\d+): ", cautions))) == len(faults) - 1


@pytest.mark.parametrize(
    "entry",
    [
        *({"value": text} for text in ("1,200 MB/s", "1 200 MB/s", "1'200 MB/s", "0 s", "fast", "1e999 s")),
        {"unit": "ms"},
        {"tolerance": 5},
        {"valeu": "10 s"},
    ],
)
def test_an_entry_that_could_be_misread_is_refused_with_its_line(ran, written, entry):
    with pytest.raises(InputError, match=r"mine.yml:[5-8]: "):
        shown(ran(), written(CG, CG | entry))


def test_the_entries_alone_are_a_file_too(ran, tmp_path):
    (tmp_path / "list.yml").write_text("\ufeff" + yaml.safe_dump([CG, CG | {"metric": "x"}]), newline="\r\n")
    found, cautions = shown(ran(), tmp_path / "list.yml")
    assert (found[""].source, "list.yml:4: cg x" in cautions) == ("list.yml", True)


def test_the_manuals_example_is_read(ran, tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/expected.md").read_text(), re.DOTALL)[1]
    (tmp_path / "expected.yml").write_text(example)
    assert shown(ran(size="study", factors={"nodes": [4]}))[0]["4"].expected == "61.5"


def test_the_default_file_is_that_of_the_campaigns_own_site(ran, written, tmp_path, monkeypatch):
    directory = ran()
    assert shown(directory) == ({}, "")
    written(CG, name="expected.yml", source="shared")
    for name, site_name in (("ours", site().name), ("theirs", "another")):
        (tmp_path / name / "group_vars").mkdir(parents=True)
        (tmp_path / name / "shared").mkdir()
        (tmp_path / name / "group_vars/all.yml").write_text("shakedown_dir: shared")
        site_file(tmp_path / name / "shared", name=site_name)
        written(CG, name=f"{name}/expected.yml", source=name)
    for where, source in (("/", "shared"), ("ours", "ours"), ("theirs", "shared")):
        monkeypatch.chdir(tmp_path / where)
        assert shown(directory)[0][""].source == source


def test_a_broken_default_file_keeps_nobody_from_their_results(ran, written):
    written(CG | {"value": "soon"}, name="expected.yml")
    found, cautions = shown(ran())
    assert (found, "expected.yml:2: " in cautions) == ({}, True)


def test_an_imported_result_needs_its_counts_named(written, tmp_path):
    directory = write_runs(tmp_path / "imported", timed([10], {"nodes": "4", "os": "new"}, workload="cg"))
    assert "add {nodes: 4}" in shown(directory, written(CG))[1]
    assert shown(directory, written(CG | {"levels": {"nodes": 4}}))[0]["4 new"].verdict == "within"


def slower(run):
    """The first block's runs failed, and profiled runs took far longer."""
    seconds = (
        99 if run.get("profiled") or run["block"] == "b00001" else 20_000 + 4_000 * int(run["block"][-1])
    )
    status = "failed" if run["block"] == "b00001" else "ok"
    return {"status": status, "measurements": [measurement("time", seconds, "ms", "lower")]}


def test_another_campaign_gives_the_medians_of_its_valid_unprofiled_runs(ran):
    before = ran("before", change=slower, profile="once")
    found, cautions = shown(ran(factors={"tuning": ["default", "no-thp"]}), before)
    assert (found["default"].expected, found["default"].share, cautions) == ("30", "33.3%, better", "")
    assert (found["default"].source, found["no-thp"].source) == ("before", "before (tuning=default)")


@pytest.mark.parametrize(
    ("theirs", "ours", "why"),
    [
        ({"size": "study"}, {}, "its runs differ in size"),
        ({}, {"factors": {"nodes": [4]}}, "differ in nodes and ranks"),
        ({"factors": {"param.scaling": ["strong"]}}, {}, "differ in param.scaling"),
        ({"factors": {"interconnect": ["ib"]}}, {"factors": {"interconnect": ["tcp"]}}, "in interconnect"),
        ({"factors": {"interconnect": ["ib", "tcp"]}}, {}, "it has several: interconnect="),
        ({"workloads": ["stream"]}, {}, "no valid run of that"),
        ({"change": lambda run: {"measurements": [measurement("time", 1, "s/step", "lower")]}}, {}, "unit"),
    ],
)
def test_another_campaigns_other_work_is_not_shown(ran, theirs, ours, why):
    found, cautions = shown(ran(**ours), ran("before", **theirs))
    assert (found, why in cautions) == ({}, True)


def test_a_workload_of_the_same_name_with_another_command_is_other_work(ran, tmp_path):
    (tmp_path / "cg.yml").write_text((ROOT / "jobs/workloads/cg.yml").read_text().replace("{solves}", "9"))
    assert "differ in command" in shown(ran(), ran("before", workloads=["cg.yml"]))[1]


def test_a_campaign_is_no_measure_of_itself(ran):
    with pytest.raises(InputError, match="is the campaign itself"):
        shown(directory := ran(), directory)


def carried(tmp_path, nodes, verdict="proved"):
    """Gives each run this evidence."""
    packed = gzip.compress(json.dumps({"nodes": nodes}).encode())

    def change(run):
        (tmp_path / "campaigns/now/detail.gz").write_bytes(packed)
        proof = [{"claim": "interconnect", "verdict": verdict, "detail": ""}]
        return {"proof": proof, "detail": {"file": "detail.gz", "offset": 0, "length": len(packed)}}

    return change


def busy(*names):
    return {host: {"devices": {n: {"tx_bytes": 10**9, "rx_bytes": 10**9} for n in names}} for host in "ab"}


@pytest.mark.parametrize(
    ("workload", "nodes", "ports", "share"),
    [
        ("pingpong", 2, ["mlx5_0:1", "ib0"], "80% of 200 Gbit/s"),
        ({"name": "bandwidth", "as": "renamed"}, 4, ["mlx5_0:1", "mlx5_1:1"], "40% of 400 Gbit/s"),
        ("bibandwidth", 2, ["mlx5_0:1"], "40% of 2 x 200 Gbit/s"),
        ("message-rate", 8, ["mlx5_0:1"], "20% of 4 x 200 Gbit/s"),
        ("alltoall", 8, ["mlx5_0:1"], "80% of 200 Gbit/s"),
        ("bucket-brigade", 2, ["mlx5_0:1"], None),
        ("pingpong", 2, ["unprobed0"], None),
    ],
)
def test_a_bandwidth_is_a_share_of_the_links_that_it_can_fill(ran, tmp_path, workload, nodes, ports, share):
    change = carried(tmp_path, busy(*ports))
    found, _ = shown(ran(workloads=[workload], factors={"nodes": [nodes]}, change=change))
    assert [each.nominal for each in found.values()] == [share] * bool(share)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [({}, "unknown"), ({"lab": True}, "proved"), ({"slurm": {"exclusive": False}}, "proved")],
)
def test_no_share_is_given_of_a_rate_that_is_not_known(ran, tmp_path, changes, verdict):
    change = carried(tmp_path, busy("mlx5_0:1"), verdict)
    assert shown(ran(on=site(**changes), workloads=["pingpong"], change=change)) == ({}, "")


def test_a_rate_that_the_result_exceeds_is_called_misreported(ran, tmp_path):
    found, cautions = shown(ran(workloads=["pingpong"], change=carried(tmp_path, busy("eno1"))))
    assert (found, "no such link can carry" in cautions) == ({}, True)


@pytest.mark.parametrize(("level", "rate"), [("roce", "25"), ("two-rails", "50")])
def test_the_ports_are_found_in_real_counters(tmp_path, level, rate):
    config, nodes = recorded.runs("roce", interconnect=level)[0]
    (tmp_path / "campaigns/now").mkdir(parents=True)
    run = {"workload": "pingpong", "factors": config.factors, "measurements": [BANDWIDTH | {"value": 100}]}
    run |= carried(tmp_path, nodes)(run)
    directory = write_runs(tmp_path / "campaigns/now", [run])
    (directory / PLAN).write_text(json.dumps(config.plan | {"site": config.site | {"lab": False}}))
    (beside,) = shown(directory)[0].values()
    assert beside.nominal.endswith(f"% of {rate} Gbit/s")


def test_the_report_has_them_beside_the_results(ran, written, tmp_path):
    pingpong = {"workload": "pingpong", "metric": "bandwidth_large", "value": "24 GB/s", "source": "<b>x"}
    written(pingpong, CG | {"levels": {"nodes": 64}}, name="expected.yml")
    made = Report(ran(workloads=["pingpong", "cg"], change=carried(tmp_path, busy("mlx5_0:1"))))
    assert made.rows("pingpong against expected values")[1] == [
        *("bandwidth_large (MB/s)", "<b>x", "20,000", "24,000", "83.3%, worse", "80% of 200 Gbit/s")
    ]
    assert float(made.csv("pingpong against expected values")[0]["nominal"]) == 25_000
    assert "cg time matches no result: it is for nodes=64" in made.text("results")


def test_it_imports_no_large_library():
    code = "import sys, shakedown.expected.sitefile, shakedown.outliers.nominal; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "scipy", "polars"}.isdisjoint(loaded.split())


def test_a_searchs_report_knows_the_levels_behind_its_configurations(ran, written):
    def perform(run):
        seconds = (5 if run["factors"]["interconnect"] == "ib" else 10) + int(run["run"][1:]) / 1000
        return {"measurements": [measurement("time", seconds, "s", "lower")], "seconds": 4}

    directory = ran(factors={"interconnect": ["tcp", "ib"]}, search=True, change=perform)
    while add_wave(directory)[0]:
        run_blocks(directory, perform)
    written(CG | {"levels": {"interconnect": "tcp"}}, name="expected.yml")
    (row,) = Report(directory).csv("cg (proxy) against expected values")
    assert (row["configuration"], row["verdict"]) == ("baseline", "within")
