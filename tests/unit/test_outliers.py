import csv
import gzip
import io
import itertools
import json
import random
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shakedown.core import hostlist, records
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.hostlist import fold
from shakedown.outliers import formats, limits, threshold, topology
from shakedown.outliers.contract import Contract
from shakedown.outliers.detection import find
from shakedown.spec.contract import Terms


def names(count):
    return [f"n{index:04}" for index in range(count)]


def record(workload, measurements, factors=None, **fields):
    run = {"block": "", "attempt": "", "workload": workload, "factors": factors or {}, "status": "ok"}
    return run | {"measurements": measurements} | fields


def rate(metric, value, **at):
    return {"metric": metric, "value": value, "unit": "GB/s", "better": "higher"} | ({"at": at} if at else {})


def stream(nodes, slow=None, seed=0, noise=0.01, suffix=""):
    draw = random.Random(seed)
    rates = {node: 200 * (slow or {}).get(node, 1) * draw.gauss(1, noise) for node in nodes}
    return record(
        "stream", [rate("triad_by_node", rates[node], node=node + suffix) for node in nodes], hosts=nodes
    )


def link_rates(nodes, speed, seed, noise=0.01):
    draw = random.Random(seed)
    return {link: 12 * speed(*link) * draw.gauss(1, noise) for link in itertools.combinations(nodes, 2)}


def all_pairs(nodes, speed, seed, noise=0.01):
    """As the program reports: each node's median, and its 16 worst links."""
    links = link_rates(nodes, speed, seed, noise)
    own = {node: sorted((link for link in links if node in link), key=links.get) for node in nodes}
    listed = sorted({link for its in own.values() for link in its[:16]})
    figures = [rate("bandwidth", links[link], node=link[0], peer=link[1]) for link in listed]
    figures += [rate("bandwidth_by_node", median(map(links.get, own[node])), node=node) for node in nodes]
    return record("all-pairs", figures, hosts=nodes)


@pytest.fixture
def campaign(tmp_path):
    def make(runs, detail=None, tail=b""):
        (tmp_path / "records").mkdir(exist_ok=True)
        (tmp_path / "campaign.json").write_text('{"format": 1, "id": "a", "name": "a"}')
        if detail:
            packed = gzip.compress(json.dumps({"nodes": detail}).encode())
            (tmp_path / "detail.gz").write_bytes(packed)
            runs[0]["detail"] = {"file": "detail.gz", "offset": 0, "length": len(packed)}
        lines = (records.encode("run", run | {"run": str(index)}) for index, run in enumerate(runs))
        (tmp_path / "records/b.1.jsonl").write_bytes(b"".join(lines) + tail)
        return Campaign(tmp_path)

    return make


def found(result):
    return {(finding.kind, finding.name) for finding in result.findings}


def results(result):
    return {node: word for node, (word, _) in formats.sheet(result).items()}


@pytest.mark.parametrize(("bad", "repeats"), [(0, 1), (0, 3), (1, 1), (20, 1), (20, 3), (800, 1)])
def test_among_2000_nodes_those_a_tenth_slow_are_named_and_no_other(campaign, bad, repeats):
    nodes = names(2000)
    for seed in range(3):
        slow = dict.fromkeys(random.Random(seed).sample(nodes, bad), 0.9)
        runs = [stream(nodes, slow, 10 * seed + repeat) for repeat in range(repeats)]
        assert found(find(campaign(runs))) == {("node", node) for node in slow}


@pytest.mark.parametrize("count", [4, 6, 10, 30, 300])
def test_healthy_but_scattered_fleets_seldom_pass_the_fence(count):
    draw = random.Random(count)
    alarms = 0
    for _ in range(300):
        costs = [draw.gauss(0, 0.05) for _ in range(count)]
        fitted = threshold.fit(costs, 0.05, 0.01 / count)
        alarms += max(costs) - fitted.centre > fitted.limit
    assert alarms <= 9


def test_a_node_slow_in_only_some_repeats_is_a_suspect(campaign):
    nodes = names(50)
    slow = [{"n0001": 0.7, "n0002": 0.7, "n0003": 0.7}, {"n0001": 0.7, "n0002": 0.7}, {"n0001": 0.7}]
    result = find(campaign([stream(nodes, each, seed) for seed, each in enumerate(slow)]))
    assert found(result) == {("node", "n0001"), ("suspect", "n0002"), ("suspect", "n0003")}
    assert [entry.get("node") for entry in json.loads(formats.as_json(result))] == ["n0001", None, None]
    assert formats.as_hostlist(result) == "n0001"


@pytest.mark.parametrize("source", ["own", "imported"])
@pytest.mark.parametrize("faulty", [True, False])
def test_a_node_a_link_and_a_switch_are_told_apart(campaign, source, faulty):
    nodes = names(48)
    switches = {node: f"s{index // 8}" for index, node in enumerate(nodes)}

    def speed(a, b):
        slow = "n0003" in (a, b) or (a, b) == ("n0010", "n0020") or "s5" in (switches[a], switches[b])
        return (0.9 if slow and faulty else 1) * (1.2 if switches[a] == switches[b] else 1)

    if source == "own":
        runs = [all_pairs(nodes, speed, seed) for seed in range(3)]
    else:
        links = link_rates(nodes, speed, 0).items()
        runs = [record("p2p", [rate("bw", value)], {"node": a, "peer": b}) for (a, b), value in links]
    expected = {("node", "n0003"), ("link", "n0010 to n0020"), ("switch", "s5")}
    assert found(find(campaign(runs), switches=switches)) == (expected if faulty else set())


def test_slow_cables_between_two_switches_are_one_finding(campaign):
    nodes = names(32)
    switches = {node: f"s{index // 4}" for index, node in enumerate(nodes)}
    run = all_pairs(nodes, lambda a, b: 0.5 if (switches[a], switches[b]) == ("s1", "s2") else 1, 0)
    assert found(find(campaign([run]), switches=switches)) == {("switch", "s1 to s2")}


def test_a_link_listed_in_one_run_of_three_is_only_a_suspect(campaign):
    nodes = names(100)
    runs = [all_pairs(nodes, lambda *link: 1.1 if link == ("n0001", "n0002") else 1, seed) for seed in (0, 1)]
    runs.append(all_pairs(nodes, lambda *link: 0.5 if link == ("n0001", "n0002") else 1, 2))
    assert found(find(campaign(runs))) == {("suspect", "n0001 to n0002")}


def test_the_worst_of_many_noisy_links_is_not_named(campaign):
    result = find(campaign([all_pairs(names(150), lambda *_: 1, 0, noise=0.05)]))
    assert not any(finding.is_bad for finding in result.findings)
    assert len(result.judged) == 150


def test_slow_memory_is_never_laid_on_a_switch(campaign):
    nodes = names(16)
    switches = {node: f"s{index // 4}" for index, node in enumerate(nodes)}
    result = find(campaign([stream(nodes, dict.fromkeys(nodes[:4], 0.7))]), switches=switches)
    assert found(result) == {("node", node) for node in nodes[:4]}


def test_four_nodes_can_show_a_gross_fault_and_three_are_not_judged(campaign):
    assert found(find(campaign([stream(names(4), {"n0001": 0.5})]))) == {("node", "n0001")}
    result = find(campaign([stream(names(3), {"n0001": 0.5})]))
    assert set(results(result).values()) == {"not judged"}
    assert "it takes 4 comparable nodes" in result.cautions[0]


@pytest.mark.parametrize("speed", [0.5, 0.9])
@pytest.mark.parametrize("count", [10, 20, 100])
def test_any_share_of_slow_nodes_up_to_nine_tenths_is_named(campaign, count, speed):
    nodes = names(count)
    for bad in sorted({1, *(count * tenths // 10 for tenths in range(1, 10))}):
        slow = dict.fromkeys(nodes[:bad], speed)
        result = find(campaign([stream(nodes, slow, 10 * bad + repeat) for repeat in range(3)]))
        assert found(result) == {("node", node) for node in slow}


def test_groups_that_overlap_and_nodes_of_every_speed_do_not_pass(campaign):
    nodes = names(200)
    result = find(campaign([stream(nodes, dict.fromkeys(nodes[:120], 0.9), noise=0.022)]))
    assert result.is_bad
    assert "the nodes form two groups" in " ".join(result.cautions)
    assert [results(result)[node] for node in nodes[:120]].count("pass") < 5
    spread = {node: 0.5 + place / 450 for place, node in enumerate(nodes[:180])}
    words = results(find(campaign([stream(nodes, spread, seed) for seed in range(3)])))
    assert "pass" not in {words[node] for node in spread}


@pytest.mark.parametrize("count", [5, 12, 60, 500])
def test_one_group_is_seldom_taken_for_two_whatever_its_tail(count):
    draw = random.Random(count)
    shapes = (lambda: draw.gauss(0, 0.05), lambda: draw.expovariate(20), lambda: -draw.expovariate(40))
    fleets = ([shape() for _ in range(count)] for shape in shapes for _ in range(100))
    assert sum(bool(threshold.faster_group(each, 0.05, 0.001, -(-count // 10))) for each in fleets) <= 6


def test_a_few_nodes_that_are_far_faster_are_pointed_out(campaign):
    nodes = names(40)
    result = find(campaign([stream(nodes, dict.fromkeys(nodes[2:], 0.7))]))
    assert "far faster than the rest: n0000" in result.cautions[0]


@pytest.mark.parametrize(
    ("rule", "failing"), [("median", {"n0000"}), ("every", {"n0000", "n0001"}), ("best", set())]
)
def test_a_limit_goes_by_the_stated_rule_for_repeats(campaign, rule, failing):
    values = [(170, 179), (181, 185), (172, 186)]
    runs = [
        record("stream", [rate("triad_by_node", v, node=n) for n, v in zip(names(2), each, strict=True)])
        for each in values
    ]
    result = find(campaign(runs), [limits.parse("triad>=180")], contract=Contract(Terms(repeats=rule)))
    assert results(result) == {node: "fail" if node in failing else "pass" for node in names(2)}
    assert result.is_bad == bool(failing)
    assert "n0000,fail" in formats.as_csv(result) or "but its best meets it" in formats.as_csv(result)
    assert ",172.0,170 181 172" in formats.as_csv(result).replace(",172,", ",172.0,")


def test_a_node_without_a_value_has_not_met_a_limit_and_every_miss_is_told(campaign):
    nodes = names(3)
    runs = [stream(nodes, {"n0001": 0.5})] + [record("hpl", [rate("speed", 1)], hosts=[n]) for n in nodes[:2]]
    result = find(campaign(runs), [limits.parse(text) for text in ("triad>=180", "triad>=150", "speed>=1")])
    assert results(result) == {"n0000": "pass", "n0001": "fail", "n0002": "untested"}
    assert len(formats.sheet(result)["n0001"][1]) == 2


def test_an_applications_limit_holds_for_its_nodes_together(campaign):
    nodes = names(8)
    runs = [record("cg", [rate("speed", value)], hosts=nodes[n : n + 4]) for n, value in ((0, 9), (4, 5))]
    result = find(campaign([stream(nodes), *runs]), [limits.parse("cg:speed @ nodes=4 >= 8")])
    assert found(result) == {("group", "n[0004-0007]")}
    assert list(results(result).values()) == ["pass"] * 4 + ["suspect"] * 4


def test_a_wrong_answer_in_a_soak_fails_its_own_node(campaign):
    nodes = names(6)
    wrong = [
        {"metric": "wrong_answers_by_node", "value": n == "n0002", "unit": "", "at": {"node": n}}
        for n in nodes
    ]
    figures = [rate("memory_by_node", 100, node=node) for node in nodes]
    result = find(campaign([record("soak", wrong + figures, hosts=nodes, status="failed")]))
    assert results(result) == dict.fromkeys(nodes, "pass") | {"n0002": "fail"}


def test_nodes_are_compared_within_their_model_and_differences_are_notes(campaign):
    nodes = names(30)
    detail = {
        node: {"provenance": {"cpu": "old" if node in nodes[:8] else "new", "kernel": "6.1"}}
        for node in nodes
    }
    detail["n0020"]["provenance"]["kernel"] = "5.4"
    result = find(campaign([stream(nodes, dict.fromkeys(nodes[:8], 0.6))], detail))
    assert found(result) == {("differs", "n[0000-0007]"), ("differs", "n0020")}
    assert set(results(result).values()) == {"pass"}


def test_host_names_become_slurms(campaign):
    nodes = names(10)
    assert found(find(campaign([stream(nodes, {"n0004": 0.5}, suffix=".site")]))) == {("node", "n0004")}
    detail = {node: {"ranks": [{"rank": rank}]} for rank, node in enumerate(nodes)}
    assert found(find(campaign([stream(nodes, {"n0004": 0.5}, suffix="-ib")], detail))) == {("node", "n0004")}


def test_os_noise_counts_by_the_time_that_it_takes(campaign):
    shares = dict.fromkeys(names(20), 0.01) | {"n0001": 0.2, "n0002": 30, "n0003": 0}
    figures = [
        rate("noise_share_by_node", v, node=n) | {"unit": "%", "better": "lower"} for n, v in shares.items()
    ]
    assert found(find(campaign([record("os-noise", figures)]))) == {("node", "n0002")}


def test_the_nodes_of_a_failed_run_never_pass(campaign):
    nodes = names(8)
    runs = [record("hpl", [rate("speed", 5)], hosts=[node]) for node in nodes[1:]]
    runs += [record("hpl", [], hosts=[node], status="failed") for node in nodes[:2]]
    runs.append(record("stream", [], hosts=nodes[2:5], status="timeout"))
    died = records.encode("start", {"run": "x", "workload": "cg", "factors": {}, "hosts": ["n0005"]})
    words = list(results(find(campaign(runs, tail=died))).values())
    assert words == ["fail", "suspect", "untested", "untested", "untested", "untested", "pass", "pass"]


def test_a_limit_judges_even_two_nodes_in_its_own_unit(campaign):
    result = find(campaign([stream(names(2), {"n0001": 0.8})]), [limits.parse("stream:triad >= 180000 MB/s")])
    assert results(result) == {"n0000": "pass", "n0001": "fail"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("triad=5", "is no limit"),
        ("triad>=1,5", "is no limit"),
        ("traid>=5", "did you mean 'stream:triad'"),
        ("triad<=5", "write >="),
        ("triad>=5 us", "is in GB/s"),
    ],
)
def test_a_limit_that_would_check_the_wrong_thing_is_refused(campaign, text, message):
    with pytest.raises(InputError, match=message):
        find(campaign([stream(names(4))]), [limits.parse(text)])


def test_a_topology_gives_leaf_switches_and_its_faults_have_a_line(tmp_path):
    path = tmp_path / "topology.conf"
    text = "# tree\nswitchname=a Nodes=n[01-02],\\\n n7\nSwitchName=top Switches=a Nodes=n01\n"
    path.write_text(text, encoding="utf-16", newline="\r\n")
    assert topology.read(path) == {"n01": "a", "n02": "a", "n7": "a"}
    for line in (
        "SwitchName=b Nodes=n7",
        "SwitchName=b Nodes=n[1-",
        "RingName=b Nodes=x",
        "SwitchName=b",
        "SwitchName=b Nodes=x, y",
    ):
        path.write_text(text + line)
        with pytest.raises(InputError, match=r"topology\.conf:5: "):
            topology.read(path)


def test_the_blocks_of_a_block_topology_are_groups(tmp_path):
    lines = [
        "BlockName=rack1 Nodes=n[1-2]",
        "BlockName=r2 BlockIndex=1 Nodes=n3 BlockSize=2",
        "BlockSizes=2,4",
    ]
    (tmp_path / "t").write_text("\n".join([*lines, "AggregatedBlock=rack1,r2 BlockIndex=2 Nodes=n[1-3]"]))
    assert topology.read(tmp_path / "t") == {"n1": "rack1", "n2": "rack1", "n3": "r2"}


@given(st.sets(st.from_regex(r"(n|r1b|login)[019]{0,3}", fullmatch=True)))
def test_a_folded_list_expands_to_the_same_names(hosts):
    assert sorted(hostlist.expand(fold(hosts))) == sorted(hosts)


def test_the_command_reads_an_imported_table(cli, tmp_path):
    draw = random.Random(0)
    rows = ["workload,metric,value,unit,node,switch,repeat,kernel"]
    for repeat, (index, node) in itertools.product((1, 2), enumerate(["=1+1", *names(23)])):
        value = draw.gauss(2, 0.02) * (1.3 if node == "n0002" or index >= 20 else 1)
        rows.append(f"pingpong,latency,{value},us,{node},s{index // 4},{repeat},{'a' if index else 'b'}")
    (tmp_path / "t.csv").write_text("\n".join(rows))
    cli("import", tmp_path / "t.csv", "--into", tmp_path / "c")
    entries = json.loads(cli("outliers", tmp_path / "c", "--format", "json", expect=1).stdout)
    assert [(each["kind"], each.get("node")) for each in entries] == [
        ("switch", None),
        ("node", "n0002"),
        ("differs", None),
    ]
    done = cli("outliers", tmp_path / "c", "--format", "csv", "--margin", "50%")
    assert list(csv.reader(io.StringIO(done.stdout)))[1][:2] == ["'=1+1", "pass"]


@pytest.mark.parametrize(
    ("case", "options", "tally"),
    [
        ("half-slow", [], "50 pass, 50 fail"),
        ("missing-result", ["--limit", "hpl>=1.8"], "9 pass, 1 untested"),
    ],
)
def test_the_sample_fleets_that_must_not_pass(cli, samples, tmp_path, case, options, tally):
    cli("import", samples / f"cases/{case}.csv", "--into", tmp_path / "c")
    assert f"Nodes: {tally}." in cli("outliers", tmp_path / "c", *options, expect=1).stdout


def test_a_campaign_without_nodes_is_refused(campaign):
    with pytest.raises(InputError, match="a column named `node`"):
        find(campaign([record("cg", [rate("speed", 1)], hosts=names(2))]))
