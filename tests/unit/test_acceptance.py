"""What the acceptance study adds to a comparison of nodes: a sample, nominal rates, retests and a picture."""

import gzip
import json
from xml.etree import ElementTree

import pytest
from bench.fleets import NODE_FIGURES, Fleet, misjudged, pairs
from pretend import run_blocks
from sites import site

from shakedown.adaptive import retest
from shakedown.adaptive.waves import add_wave
from shakedown.analysis.selected import without_selected
from shakedown.core import hostlist
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.run.assessment import Ending
from shakedown.node.runner import per_node
from shakedown.outliers import formats, heatmap
from shakedown.outliers.detection import find
from shakedown.plan.design import design
from shakedown.plan.write import write
from shakedown.spec import catalog

NODES = [f"n{place:02}" for place in range(20)]


@pytest.fixture
def directory(tmp_path):
    """As one job of all the nodes, which is how a study without `every_node` runs."""
    asked = {"workloads": ["stream", "node-hpl", "all-pairs"], "every_node": False}
    planned = design(catalog.find_study("acceptance"), site(slurm={"nodes": 20}), asked)
    return write(planned, tmp_path / "c")[1]


def hosts_of(directory, run):
    number = int(run["block"][1:])
    (array,) = (a for a in Campaign(directory).header["arrays"] if 0 <= number - a["first"] < a["blocks"])
    pinned = (directory / array["file"]).read_text().partition("--nodelist=")[2].partition("\n")[0]
    return hostlist.expand(pinned) or NODES


def run_on(directory, fleet, most=None, change=lambda run, fields: fields):
    def perform(run):
        listed = int(run["factors"].get("param.links", 8))
        return change(run, fleet.run(run["workload"], hosts_of(directory, run), listed=listed))

    run_blocks(directory, perform, most)


def kinds(directory, **criteria):
    return {each.name: each.kind for each in find(Campaign(directory), **criteria).findings}


@pytest.mark.parametrize("count", [640, pytest.param(2000, marks=pytest.mark.extended)])
def test_a_sample_of_pairs_tells_nodes_links_and_a_switch_apart_and_is_stated(tmp_path, count):
    fleet = Fleet.faulty(count, 0, 10)
    assert misjudged(fleet, fleet.write(tmp_path / "c", 1)) == (set(), set())
    stated = f"a sample of {len(set(pairs(count, 64))):,} of the {count * (count - 1) // 2:,} pairs"
    result = find(Campaign(tmp_path / "c"), switches=fleet.switches)
    assert stated in formats.as_table(result)
    assert not any("stream" in caution for caution in result.cautions)


def test_it_is_said_when_slow_nodes_could_hide_a_slow_link(tmp_path):
    result = find(Campaign(Fleet.faulty(130, 0, 0).write(tmp_path / "c", 1)))
    assert "may hide a slow link" in " ".join(result.cautions)


def test_a_retest_confirms_promotes_demotes_and_clears(directory):
    always = {"n01": "stream", "n03": "all-pairs", "n05": "stream"}
    link = {("n10", "n15")}
    run_on(directory, Fleet(NODES, 1, always | {"n07": "node-hpl", "n09": "stream"}, link), most=1)
    run_on(directory, Fleet(NODES, 2, always, link))
    before = {
        "n01": "node",
        "n03": "node",
        "n05": "node",
        "n07": "suspect",
        "n09": "suspect",
        "n10 to n15": "link",
    }
    assert kinds(directory) == before
    added, news = add_wave(directory)
    assert added
    assert "n[01,03,05,07,09-10,15]: 9 runs" in news
    assert len(hosts_of(directory, {"block": "b00004"})) == 7 + 10
    run_on(directory, Fleet(NODES, 3, {"n01": "stream", "n03": "all-pairs", "n07": "node-hpl"}, link))
    assert kinds(directory) == before | {"n05": "suspect", "n07": "node", "n09": "cleared"}
    assert formats.as_hostlist(find(Campaign(directory))) == "n[01,03,07]"
    assert not add_wave(directory)[0]
    assert not retest.add(Campaign(directory), find(Campaign(directory)))[0]
    assert (len(Campaign(directory).runs), len(without_selected(Campaign(directory)).runs)) == (18, 9)


def test_one_slow_measurement_names_nothing_before_its_retest(directory):
    fleet = Fleet(NODES, 1, {"n00": "stream"})
    run_on(directory, fleet, most=1)
    assert kinds(directory) == {"n00": "untested"}
    retest.add(Campaign(directory), find(Campaign(directory)))
    assert hosts_of(directory, {"block": "b00004"}) == ["n00", "n01", "n05", "n10", "n15"]


def test_a_bad_day_for_all_the_retested_nodes_names_no_suspect(directory):
    run_on(directory, Fleet(NODES, 1, {"n09": "stream"}), most=1)
    run_on(directory, Fleet(NODES, 2))
    add_wave(directory)
    run_on(directory, Fleet(NODES, 3, dict.fromkeys(NODES, "stream")))
    assert kinds(directory) == {"n09": "cleared"}


def test_a_retest_that_failed_overturns_nothing_and_can_be_made_again(directory):
    run_on(directory, Fleet(NODES, 1, {"n09": "stream"}))
    add_wave(directory)
    run_on(directory, Fleet(NODES), change=lambda run, fields: fields | {"status": "timeout"})
    assert kinds(directory) == {"n09": "node"}
    assert retest.add(Campaign(directory), find(Campaign(directory)))[0]


def test_a_node_whose_own_hpl_fails_is_named_and_the_others_are_still_judged(directory):
    def n04_fails(run, fields):
        if run["workload"] != "node-hpl":
            return fields
        figures = {m["at"]["node"]: {**m, "metric": "hpl", "at": {}} for m in fields["measurements"]}
        told = {
            host: {
                "status": "failed" if host == "n04" else "ok",
                "reason": "wrong answer",
                "measurements": [figure],
            }
            for host, figure in figures.items()
        }
        assessed = {host: (each | {"proof": [], "flags": {}}, "") for host, each in told.items()}
        return fields | per_node.merge({"metrics": {"hpl": {"by_node": ""}}}, assessed)[0]

    fleet = Fleet(NODES, 1, {"n09": "node-hpl"})
    run_on(directory, fleet, change=n04_fails)
    assert add_wave(directory)[0]
    run_on(directory, fleet, change=n04_fails)
    found = find(Campaign(directory)).findings
    assert [(each.kind, each.name, each.reasons[0].facts["slow_retests"]) for each in found] == [
        ("node", "n04", 3),
        ("node", "n09", 3),
    ]


def test_nodes_that_run_alone_each_get_a_step_and_leave_no_file(tmp_path):
    def start(words):
        return Ending(int("n03" in words[1]), False, 1, f"{words[1]} {(tmp_path / 'out').readlink()}")

    whole, each = per_node.launch(start, ["srun", "hpcc"], NODES, tmp_path / "out")
    assert (whole.code, each["n07"].output, list(tmp_path.iterdir())) == (1, "--nodelist=n07 /dev/stdout", [])


@pytest.mark.parametrize(
    ("busy", "told"),
    [
        (["mlx5_0:1", "ib0"], "86% of the nominal 200 Gbit/s of mlx5_0:1"),
        (["mlx5_0:1", "mlx5_1:1"], "43% of the nominal 400 Gbit/s"),
        (["eno1"], "no such link can carry"),
    ],
)
def test_bandwidth_is_set_beside_the_rate_of_the_ports_that_carried_it(directory, busy, told):
    devices = {name: {"tx_bytes": 10**9, "rx_bytes": 10**9} for name in busy}
    packed = gzip.compress(json.dumps({"nodes": {node: {"devices": devices} for node in NODES}}).encode())
    (directory / "detail.gz").write_bytes(packed)
    detail = {"detail": {"file": "detail.gz", "offset": 0, "length": len(packed)}}
    run_on(directory, Fleet(NODES), change=lambda run, fields: fields | detail)
    result = find(Campaign(directory))
    assert told in " ".join([*result.notes, *result.cautions])
    assert not result.findings
    assert len(kinds(directory, nominal=0.8)) == (20 if "43%" in told else 0)


def test_a_share_of_a_nominal_rate_that_nobody_knows_is_refused(directory):
    run_on(directory, Fleet(NODES))
    with pytest.raises(InputError, match="known link rate"):
        find(Campaign(directory), nominal=0.8)


def test_the_heat_map_has_every_node_and_shades_the_slow_one(tmp_path):
    fleet = Fleet([*NODES, "<b>&é"], 0, {"<b>&é": next(iter(NODE_FIGURES))})
    picture = ElementTree.fromstring(heatmap.as_svg(find(Campaign(fleet.write(tmp_path / "c")))))
    cells = {box[0].text.partition(": ")[0]: box for box in reversed(picture.findall("{*}rect")) if len(box)}
    assert cells.keys() == set(fleet.nodes)
    assert len({cells[node].get("fill") for node in NODES}) == 1
    assert cells["<b>&é"].get("fill") != cells["n00"].get("fill")
    assert "fail; stream" in cells["<b>&é"][0].text
