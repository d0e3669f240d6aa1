"""Each dashboard as a user arrives at it, on a made-up cluster of 500 nodes, against its campaigns' records."""

import functools
import json
import subprocess
from statistics import median
from types import SimpleNamespace

import pytest
from dashboard_check import address, browsing, run_link
from tools.dashboards import cluster as made_up
from tools.dashboards import nodes
from tools.dashboards.cluster import ENDED, FORGOTTEN, NETWORKS, NOW, PAIRS, PATROL, WIDE
from tools.dashboards.programs import ROOT
from tools.dashboards.store import store

from shakedown.core import formatting, hostlist, results
from shakedown.core.campaign import Campaign
from shakedown.core.colours import COLOURS
from shakedown.core.counters import COUNTERS
from shakedown.findings import findings
from shakedown.history.changes import trace
from shakedown.monitor.links import DASHBOARDS, campaign_urls, run_url

RELEASE = "90b0080"
MAY_BE_EMPTY = (
    "What has gone wrong",
    "Link errors",
    "Packets dropped",
    "Pages placed",
    "TCP segments",
    "Ports with errors",
)
ALL_BUSY = "No node was without a run in this time"  # As over the seconds since a run began.


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, programs):
    with made_up.cluster(tmp_path_factory.mktemp("cluster")) as made:
        yield made


def visitor(cluster, browser):
    """`see` remembers each page, since drawing one takes a second or two."""
    records = functools.cache(lambda name: Campaign(next(cluster.campaigns.glob(f"**/{name}"))))
    return SimpleNamespace(
        browser=browser, see=functools.cache(browser.open), records=lambda study: records(study.name)
    )


@pytest.fixture(scope="class")
def user(cluster):
    with browsing(cluster.prometheus, cluster.scrape_seconds, now=NOW) as browser:
        yield visitor(cluster, browser)


def levels(run):
    return formatting.levels({name: level for name, level in run["factors"].items() if name != "nodes"})


def end_of(run):
    return run["started"] + run["seconds"]


def value(run, metric):
    return results.find(run["measurements"], metric)["value"]


def valid(campaign, workload):
    return [run for run in campaign.runs if run["status"] == "ok" and run["workload"] == workload]


def medians(campaign, workload, metric):
    runs = valid(campaign, workload)
    return {levels(run): median(value(r, metric) for r in runs if levels(r) == levels(run)) for run in runs}


def has_data(dashboard):
    assert dashboard.faults == [], dashboard.address
    blank = [
        each.title for each in dashboard.panels if each.is_empty and not each.title.startswith(MAY_BE_EMPTY)
    ]
    assert blank == [], dashboard.address


# These five make no use of how the dashboards are now laid out, so that the release's can be put to them too.


def the_link_to_compare_lands_on_data(user):
    links = user.see(address("campaign", campaign=NETWORKS.name)).links
    has_data(user.see(next(link for title, link in links.items() if "Compare" in title)))


def each_opens_on_the_campaign_that_began_last_of_those_running(user):
    assert [user.see(name).variables["campaign"] for name in ("campaign", "compare", "run")] == [
        NETWORKS.name
    ] * 3


def a_run_of_two_seconds_is_shown_over_its_own_time(user):
    run = valid(user.records(NETWORKS), "pingpong")[0]
    page = user.see(run_link(user.see(address("campaign", campaign=NETWORKS.name)), run["run"]))
    sent = page["Sent"]
    assert run["started"] - 30 < sent.start < run["started"] < end_of(run) < sent.end < end_of(run) + 90
    assert {name.split()[0] for name in sent.lines} == set(run["hosts"])


def every_run_has_its_cpu_use(user):
    lines = user.see(address("campaign", campaign=NETWORKS.name))["CPU in use under each run"].lines
    shown = sorted((round(1000 * time), busy) for line in lines.values() for time, busy in line)
    expected = sorted(
        (round(1000 * run["started"]), 1 - run["counters"]["cpu_idle_seconds"] / (64 * 4 * run["seconds"]))
        for run in user.records(NETWORKS).runs
    )
    assert shown == [(time, pytest.approx(busy, abs=0.001)) for time, busy in expected]


def history_has_the_newest_campaign_and_the_oldest(user):
    graph = user.see(address("history", workload="cg", metric="time")).panels[0]
    shown = [value for line in graph.lines.values() for _, value in line]
    for study in (NETWORKS, PATROL[0]):
        assert set(medians(user.records(study), "cg", "time").values()) <= set(shown), study.name


def results_are_in_order_with_their_units_beside_them(user):
    table = user.see(address("campaign", campaign=NETWORKS.name))["Results"]
    headings = [name.lower() for name in table.columns]
    assert table.columns[list(table.columns)[headings.index("unit") - 1]].kind == "number"
    workloads = table.rows(list(table.columns)[headings.index("workload")])
    assert workloads == sorted(workloads)


def no_label_is_cut_short_with_two_factors(user):
    page = user.see(
        address("compare", campaign=NETWORKS.name, workload="cg", factor="interconnect", metric="time")
    )
    assert not page.panels[0].is_empty
    assert [text for panel in page.panels for text in panel.cut] == []


ONCE_WRONG = [
    the_link_to_compare_lands_on_data,
    each_opens_on_the_campaign_that_began_last_of_those_running,
    a_run_of_two_seconds_is_shown_over_its_own_time,
    every_run_has_its_cpu_use,
    history_has_the_newest_campaign_and_the_oldest,
    results_are_in_order_with_their_units_beside_them,
    no_label_is_cut_short_with_two_factors,
]


class TestTheDashboards:
    @pytest.mark.parametrize("check", ONCE_WRONG)
    def test_that(self, user, check):
        check(user)

    def test_every_link_lands_on_data(self, user):
        followed = set()
        for page in map(user.see, DASHBOARDS):
            assert page.faults == [], page.address
            cells = [column for panel in page.panels for column in panel.columns.values() if column.links]
            # Of a table's links, the last that has a text: a block's fault leads to no run.
            last = [[link for link, text in zip(c.links, c.texts, strict=True) if text][-1] for c in cells]
            followed |= {*page.links.values(), *last}
        assert len(followed) > 10
        for page in map(user.see, sorted(followed)):
            assert page.faults == [], page.address
            first = page.panels[0]
            assert not first.is_empty or first.title in MAY_BE_EMPTY or ALL_BUSY in first.text, page.address
            assert sum(not panel.is_empty for panel in page.panels) > len(page.panels) / 2, page.address

    def test_campaign_shows_how_far_the_running_one_has_come(self, user):
        page, campaign = user.see("campaign"), user.records(NETWORKS)
        planned, bad = len(list(campaign.planned())), [run for run in campaign.runs if run["status"] != "ok"]
        assert 0 < len(campaign.runs) < planned and len(bad) == 2
        assert page["Progress"].figure == f"{100 * len(campaign.runs) // planned}%"
        counts = {
            "Runs recorded": len(campaign.runs),
            "Runs planned": planned,
            "Runs not valid": 2,
            "Blocks running": 4,
        }
        assert {title: int(page[title].figure) for title in counts} == counts
        # Four blocks share what is left, and that includes the five runs that the killed one never made.
        writes, _ = made_up.perform(NETWORKS, campaign.directory)
        ((_, left),) = page["Time left"].lines.popitem()[1]
        assert (
            max(write.time for write in writes) - NOW - 20
            < left
            < max(write.time for write in writes) - NOW + 45
        )

    def test_the_timeline_has_every_run_on_its_nodes_in_its_levels_colour(self, user):
        timeline, campaign = user.see("campaign")["What ran where"], user.records(NETWORKS)
        began = min(attempt.begin["time"] for attempt in campaign.attempts)
        assert began - 15 < timeline.start < began and timeline.end == pytest.approx(NOW, abs=10)
        bars = {
            (states.name, start): (pytest.approx(end / 1000, abs=0.002), text, colour)
            for starts, ends, states in timeline.frames
            for start, end, text, colour in zip(
                starts.values, ends.values, states.texts, states.colours, strict=True
            )
        }
        for run in campaign.runs:
            colour = COLOURS[campaign.header["factors"]["interconnect"].index(run["factors"]["interconnect"])]
            assert bars.pop((hostlist.fold(run["hosts"]), round(1000 * run["started"]))) == (
                end_of(run),
                levels(run),
                colour,
            )
        key = [(frame[-1].name, frame[-1].colour) for frame in user.see("campaign")["Colours"].frames]
        assert key == list(zip(NETWORKS.factors["interconnect"], COLOURS, strict=False))
        assert len(bars) == sum(bool(attempt.running) for attempt in campaign.attempts) > 1

    def test_what_has_gone_wrong_is_listed_with_the_reason_and_marked(self, user):
        page = user.see("campaign")
        bad = [run for run in user.records(NETWORKS).runs if run["status"] != "ok"]
        lost = ("", "b00003", "lost", "its job vanished: it was killed, or its first node died")
        rows = page["What has gone wrong"].rows("Run", "Block", "Status", "Reason")
        assert sorted(rows) == sorted(
            [lost, *((run["run"], "", run["status"], run["reason"]) for run in bad)]
        )
        marks = {(mark.title, mark.text): mark.start for mark in page["What ran where"].marks}
        for run in bad:
            assert marks[f"{run['run']} {run['status']}", run["reason"]] == pytest.approx(
                end_of(run), abs=0.002
            )

    def test_results_are_the_medians_of_the_primary_metrics(self, user):
        campaign, table = user.records(NETWORKS), user.see("campaign")["Results"]
        order = [
            f"interconnect={i}, tuning={t}"
            for i in ("ib", "ipoib", "tcp")
            for t in NETWORKS.factors["tuning"]
        ]
        metrics = [
            ("cg", "time", "s"),
            ("pingpong", "bandwidth_large", "MB/s"),
            ("pingpong", "latency_8b", "us"),
        ]
        assert table.rows("Workload", "Metric", "Configuration", "Median", "Unit", "Valid runs") == [
            (
                w,
                m,
                name,
                medians(campaign, w, m)[name],
                unit,
                sum(levels(r) == name for r in valid(campaign, w)),
            )
            for w, m, unit in metrics
            for name in order
        ]

    def test_several_campaigns_are_listed_and_an_ended_one_opens_over_its_own_time(self, user):
        home = user.see("campaign")
        assert home.options["campaign"] == [each.name for each in (NETWORKS, WIDE, PAIRS, ENDED)]
        listed = home["Recent campaigns"].rows("Campaign", "Blocks running")
        assert listed == [(NETWORKS.name, 4), (WIDE.name, 1), (PAIRS.name, 0), (ENDED.name, 0)]
        page, runs = user.see(address("campaign", campaign=ENDED.name)), user.records(ENDED).runs
        has_data(page)
        assert (page["Progress"].figure, page["Time left"].figure) == ("100%", "done")
        first, last, timeline = (
            min(run["started"] for run in runs),
            max(map(end_of, runs)),
            page["What ran where"],
        )
        assert first - 20 < timeline.start < first and last < timeline.end < last + 90

    def test_the_commands_links_open_a_campaign_that_is_no_longer_served_and_stay_on_it(self, user):
        campaign = user.records(FORGOTTEN)
        urls = campaign_urls("", campaign) | {"run": run_url("", FORGOTTEN.name, campaign.runs[0])}
        for name in ("campaign", "compare", "run"):
            user.browser.open(urls[name])
            page = user.browser.refresh()
            assert page.variables["campaign"] == FORGOTTEN.name
            assert page.faults == [] and not page.panels[1].is_empty
        assert page.variables["run"] == campaign.runs[0]["run"] and not page["Proof"].is_empty

    def test_compare_gives_the_findings_own_sentences_and_verdicts(self, user):
        page, found = user.see("compare"), findings(user.records(ENDED))
        ended = user.see(address("compare", campaign=ENDED.name))
        assert ended["Findings"].columns["Findings"].texts == found.sentences
        assert ended["Advice"].columns["Advice"].texts == [found.advice, *found.caveats]
        (effect,) = [each.overall for each, _ in found.effects if each.overall.workload == "cg"]
        assert ended["Against"].rows("Level", "Baseline", "Ratio", "95% interval", "Verdict") == [
            ("tcp", "ib", effect.ratio, formatting.interval(effect.low, effect.high), "worse")
        ]
        assert page["Advice"].rows("Advice")[0][0].startswith("So far, from ")

    def test_compare_shows_each_run_and_what_differs_and_a_level_keeps_its_colour(self, user):
        page, campaign = user.see("compare"), user.records(NETWORKS)
        graph = page["Each run: time (s)"]
        assert {name: sorted(value for _, value in line) for name, line in graph.lines.items()} == {
            name: sorted(value(run, "time") for run in valid(campaign, "cg") if levels(run) == name)
            for name in medians(campaign, "cg", "time")
        }
        colours = {
            (frame[-1].name.partition(",")[0].partition("=")[2], frame[-1].colour) for frame in graph.frames
        }
        for title in ("Against", "Counters"):
            swatches = next(iter(page[title].columns.values())).colours
            colours |= set(zip(page[title].columns["Level"].texts, swatches, strict=True))
        assert colours == set(zip(("ib", "ipoib", "tcp"), COLOURS, strict=False))
        differing = page["Counters"].rows("Level", "Counter")
        assert ("tcp", "Ethernet sent") in differing and ("ipoib", "CPU time in the kernel") in differing
        assert not [row for row in differing if row[1] == "Page faults"]
        tuned = user.see(address("compare", campaign=NETWORKS.name, factor="tuning"))
        assert tuned["Counters"].rows("Level", "Counter")[0] == ("transparent-hugepages", "Page faults")

    def test_a_run_shorter_than_a_scrape_has_its_result_proof_and_exact_counters(self, user):
        run = valid(user.records(NETWORKS), "pingpong")[0]
        page = user.see(run_link(user.see("campaign"), run["run"]))
        assert page["Duration"].figure == "2 s"
        assert {name: line[0][1] for name, line in page["Result"].lines.items()} == {
            f"{each['metric']}, {each['unit']}": each["value"] for each in run["measurements"]
        }
        claims = {(each["claim"], each["verdict"], each["detail"]) for each in run["proof"]}
        assert set(page["Proof"].rows("Claim", "Verdict", "Evidence")) == {
            *claims,
            ("answer", "passed", run["check"]["detail"]),
        }
        counters = {
            (COUNTERS[name].label, total, COUNTERS[name].unit) for name, total in run["counters"].items()
        }
        assert set(page["Counters"].rows("Counter", "Total", "Unit")) == counters
        assert f"{run['counters']['ethernet_tx_bytes']:,}" in page["Counters"].text
        assert sorted(mark.start for mark in page["Sent"].marks) == pytest.approx(
            [run["started"], end_of(run)], abs=0.002
        )

    def test_a_refuted_run_says_why_and_shows_no_result(self, user):
        (run,) = [run for run in user.records(NETWORKS).runs if run["status"] == "invalid"]
        page = user.see(address("run", campaign=NETWORKS.name, run=run["run"]))
        assert page.faults == [] and page["Result"].is_empty
        assert page["Run"].rows("Status", "Reason") == [("invalid", run["reason"])]
        assert ("interconnect", "refuted") in page["Proof"].rows("Claim", "Verdict")
        assert run["started"] - 15 < page["Sent"].start < run["started"]

    def test_500_nodes_stay_readable_with_the_worst_first(self, user):
        fabric, noise = user.see("fabric"), user.see("nodes")
        assert fabric["Ports with errors"].rows("Node", "Port", "Error") == [
            (nodes.ERRING, "mlx5_0:1", "symbol")
        ]
        rates = [rate for (rate,) in fabric["Busiest ports"].rows("Sent")]
        assert rates == sorted(rates, reverse=True) and rates[0] > 1e8
        assert noise["Busiest"].rows("Node")[0] == noise["Most interrupted"].rows("Node")[0] == (nodes.NOISY,)
        assert nodes.SLOW in noise["CPU frequency"].lines
        assert len(fabric["All nodes"].frames) == len(noise["All nodes"].frames) == 500
        wide = user.see(address("run", campaign=WIDE.name, run=user.records(WIDE).runs[0]["run"]))
        assert wide["Run"].rows("Nodes") == [("node[017-500]",)] and len(wide.options["node"]) == 484
        for graph in (
            panel for page in (fabric, noise, wide) for panel in page.panels if panel.kind == "timeseries"
        ):
            assert len(graph.frames) <= 8 and all(frame[-1].unit for frame in graph.frames), graph.title
        pairs = user.see(address("campaign", campaign=PAIRS.name))
        assert pairs.faults == [] and len(pairs["What ran where"].frames) == 250

    def test_hardware_that_the_site_lacks_is_named_in_a_strip_and_has_no_graph(self, user):
        page = user.see("nodes")
        assert (
            set(page["Not measured"].lines) == {"power (RAPL)", "throttling"}
            and page["Not measured"].height < 80
        )
        titles = [panel.title for panel in page.panels]
        assert "CPU temperature" in titles and "Package power" not in titles

    def test_campaigns_and_runs_are_marked_on_the_nodes_graphs(self, user):
        marks = user.browser.open(address("fabric", node="node500"))["Sent"].marks
        assert {mark.title: mark.start for mark in marks}[WIDE.name] == WIDE.blocks[0][0]
        marks = user.browser.turn_on("Runs")["Sent"].marks
        times = {(mark.text.partition(":")[0], mark.title): mark.start for mark in marks}
        runs = user.records(WIDE).runs
        for run in runs:
            shown = [times[run["run"], f"lattice: its {bound}"] for bound in ("start", "end")]
            assert shown == pytest.approx([run["started"], end_of(run)], abs=0.002)
        assert runs and not [title for _, title in times if title.startswith("cg")]

    def test_a_wide_runs_graphs_are_of_the_ports_that_it_used_and_not_the_next_run(self, user):
        run = next(run for run in user.records(WIDE).runs if run["factors"]["interconnect"] == "tcp")
        lines = user.see(address("run", campaign=WIDE.name, run=run["run"]))["Sent"].lines
        assert {name.split()[1] for name in lines} == {"eth0"}

    def test_history_reaches_back_before_prometheus_began_and_marks_the_step(self, user, cluster):
        page = user.see("history")
        graph = page["cg: time (s)"]
        firsts = [min(run["started"] for run in user.records(study).runs) for study in PATROL]
        expected = [medians(user.records(study), "cg", "time")["interconnect=ib"] for study in PATROL]
        assert graph.lines["interconnect=ib"][: len(PATROL)] == list(zip(firsts, expected, strict=True))
        assert firsts[0] - 2 * 3600 < graph.start < firsts[0] < NOW - 2.9 * 365 * 86400
        found = [mark for mark in trace(map(cluster.directory, PATROL)).marks if mark.metric == "time"]
        assert [mark.campaign for mark in found] == [PATROL[made_up.STEP_MONTH].name] * 2
        assert [mark.start for mark in graph.marks] == pytest.approx([firsts[made_up.STEP_MONTH]] * 2, abs=60)
        assert page["Changes"].rows("Kind", "What else changed then") == [("step", found[0].changed[0])] * 2


def test_before_any_campaign_each_dashboard_says_so_and_none_fails(tmp_path, programs):
    with store(tmp_path) as unused, browsing(unused.prometheus) as browser:
        pages = list(map(browser.open, DASHBOARDS))
    assert [fault for page in pages for fault in page.faults] == []
    assert "No run has begun" in pages[0]["What ran where"].text


@pytest.mark.extended
class TestTheReleasesDashboards:
    @pytest.fixture(scope="class")
    @staticmethod
    def user(cluster):
        paths = (f"{RELEASE}:monitoring/grafana/dashboards/{name}.json" for name in DASHBOARDS)
        shown = [subprocess.run(["git", "show", path], cwd=ROOT, capture_output=True) for path in paths]
        if any(each.returncode for each in shown):
            pytest.skip(f"this checkout lacks the commit {RELEASE}")
        released = [json.loads(each.stdout) for each in shown]
        with browsing(cluster.prometheus, cluster.scrape_seconds, now=NOW, dashboards=released) as browser:
            yield visitor(cluster, browser)

    @pytest.mark.parametrize("check", ONCE_WRONG)
    def test_fail_the_check_that(self, user, check):
        with pytest.raises(AssertionError):
            check(user)

    def test_still_show_results_from_todays_exporter(self, user):
        page = user.see(address("campaign", campaign=NETWORKS.name))
        assert int(page["Runs recorded"].figure) == len(user.records(NETWORKS).runs)
        assert not page["Results"].is_empty
