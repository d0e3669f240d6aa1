import math

import pytest
from synthetic import measurement, timed, write_campaign, write_runs

from shakedown.analysis import derived, load
from shakedown.analysis.best import best_by_workload, best_overall

JITTER = [1.001, 0.998, 1.002, 0.999, 1.0]


@pytest.fixture
def table(tmp_path):
    def make(*groups, **header):
        return load(write_runs(tmp_path / "c", [run for group in groups for run in group], **header))

    return make


def on(nodes, cores=16):
    return {"shape": {"nodes": nodes, "ranks": nodes * cores, "threads": 1, "cores_per_node": cores}}


def run(workload, *measurements, factors=None, **fields):
    return [{"workload": workload, "factors": factors or {}, "measurements": list(measurements), **fields}]


def test_the_table_has_a_row_for_each_measurement_and_for_each_run_without_one(table):
    frame = table(
        run(
            "a", measurement("bw", 2, "GB/s", "higher", bytes=8), factors={"run": "x"}, counters={"faults": 3}
        ),
        run("a", measurement("bw", 500, "MB/s", "higher"), factors={"nodes": "4"}),
        run("a", status="failed"),
    )
    columns = ["status", "factor.run", "shape.nodes", "counter.faults", "value", "unit", "at", "at.bytes"]
    assert frame.select(columns).rows() == [
        ("ok", "x", None, 3, 2, "GB/s", "bytes=8", 8),
        ("ok", None, 4, None, 0.5, "GB/s", "", None),
        ("failed", None, None, None, None, None, "", None),
    ]


@pytest.mark.parametrize("runs", [[], run("a", status="failed")])
def test_no_results_give_no_measures(table, runs):
    frame = table(runs)
    measures = [derived.typical, derived.per_node, derived.per_core, derived.scaling, derived.mpi_share]
    measures += [derived.overlap, derived.energy, derived.balance, derived.protocol_switch, best_by_workload]
    assert [len(measure(frame)) for measure in measures] == [0] * len(measures)
    assert derived.ssp(frame, 10).is_empty()
    assert best_overall(frame) is None


def test_only_ok_unprofiled_runs_are_averaged(table):
    frame = table(timed([1, 2, 9], {}), timed([50], {}, status="invalid"), timed([70], {}, profiled=True))
    assert derived.typical(frame).select("value", "runs").rows() == [(2, 3)]


def test_improvement_is_old_over_new_less_one():
    assert derived.improvement(1513.1 / 1298.1) == pytest.approx(16.6, abs=0.05)


def test_a_gain_of_2_2_a_core_is_1_4_a_node_with_16_cores_against_24(table):
    frame = table(timed([216], {"system": "old"}, **on(2, 24)), timed([100], {"system": "new"}, **on(3, 16)))
    old, new = derived.per_core(frame)["performance"]
    assert round(new / old, 1) == 2.2
    old, new = derived.per_node(frame)["performance"]
    assert (round(new / old, 1), new) == (1.4, pytest.approx(1 / 300))


def test_ssp_is_a_geometric_mean_over_the_same_workloads(table):
    frame = table(
        timed([10], {"layout": "mpi"}, workload="a", **on(4)),
        timed([40], {"layout": "mpi"}, workload="b", **on(4)),
        timed([15], {"layout": "smt"}, workload="a", **on(2)),
        timed([1], {"layout": "smt"}, workload="b", status="failed", **on(2)),
    )
    assert derived.ssp(frame, 800).select("layout", "ssp", "missing").rows() == [
        ("mpi", pytest.approx(800 / math.sqrt(40 * 160)), []),
        ("smt", None, ["b"]),
    ]


@pytest.mark.parametrize("unit", ["s", "steps/s", "Gflop/s"])
def test_weak_and_strong_efficiency_agree_for_times_paces_and_rates(table, unit):
    def timing(workload, nodes, seconds, work):
        value = {"s": seconds, "steps/s": 100 / seconds, "Gflop/s": work / seconds}[unit]
        figure = measurement("m", value, unit, "lower" if unit == "s" else "higher")
        return run(workload, figure, factors={"nodes": str(nodes)}, **on(nodes))

    frame = table(
        *(timing("weak", nodes, seconds, nodes) for nodes, seconds in ((16, 12.5), (2, 10))),
        *(timing("strong", nodes, seconds, 1) for nodes, seconds in ((2, 80), (16, 20))),
        *(timing("neither", nodes, 1, 1) for nodes in (2, 16)),
        workloads={"weak": {"scaling": "weak"}, "strong": {"scaling": "strong"}},
    )
    found = {row[:2]: row[2] for row in derived.scaling(frame)["workload", "scale", "efficiency"].rows()}
    assert found == pytest.approx({("weak", 2): 1, ("weak", 16): 0.8, ("strong", 2): 1, ("strong", 16): 0.5})


def test_a_sweep_scales_by_its_grind_time_and_not_by_a_time_that_holds_more_iterations(table):
    def sweep(nodes, seconds, grind):
        figures = measurement("time", seconds, "s", "lower"), measurement("grind_time", grind, "ns", "lower")
        return run("sweep", *figures, factors={"nodes": str(nodes)}, **on(nodes))

    frame = table(sweep(1, 10, 8), sweep(4, 30, 2.5), workloads={"sweep": {"scaling": "weak"}})
    assert derived.scaling(frame)["efficiency"].to_list() == pytest.approx([1, 0.8])


def test_a_figure_that_is_already_one_nodes_is_not_divided_again(table):
    frame = table(
        run("stream", measurement("triad", 90, "GB/s", "higher"), **on(4)),
        run("app", *(measurement(unit, 80, unit, "higher") for unit in ("GB/s/rank", "GB/s")), **on(4)),
        run("lattice", measurement("flop_rate_per_rank", 7, "MFLOP/s", "higher"), **on(4)),
        workloads={"stream": {"kind": "micro"}},
    )
    assert derived.per_node(frame)["workload", "performance", "performance_unit"].rows() == [
        ("app", 20, "GB/s/node")
    ]


def machine(name, cores, triad, link):
    def rates(workload, metric, unit, one, whole):
        points = measurement(metric, one, unit, "higher", cores=1), measurement(metric, whole, unit, "higher")
        return run(workload, *points, factors={"system": name}, **on(1))

    def pingpong(rate, nodes):
        figure = measurement("bandwidth_large", rate, "MB/s", "higher")
        return run("pingpong", figure, factors={"system": name, "nodes": str(nodes)}, **on(nodes))

    return [
        *rates("peak-flops", "peak", "Gflop/s", 8.8, 8.8 * cores),
        *rates("stream", "triad", "GB/s", 4.4, triad),
        *pingpong(link, 2),
        *pingpong(99999, 1),
    ]


def test_balance_gives_the_published_figures(table):
    frame = table(machine("Red Storm quad", 4, 8.774, 2040), machine("TLCC", 16, 15.1, 1300))
    found = derived.balance(frame).select("memory_max", "memory_min", "interconnect_max", "interconnect_min")
    assert [[round(value, 3) for value in row] for row in found.rows()] == [
        [0.5, 0.249, 0.232, 0.058],
        [0.5, 0.107, 0.148, 0.009],
    ]


def test_balance_joins_a_network_to_memory_figures_that_have_none(table):
    runs = machine("TLCC", 16, 15.1, 1300)
    runs[2]["factors"] |= {"interconnect": "ib"}
    assert derived.balance(table(runs)).select("interconnect", "interconnect_min").rows() == [
        ("ib", pytest.approx(1.3 / 140.8))
    ]


def test_overlap_is_never_clamped(table):
    times = [(8, 10, 10, 40), (64, 10, 20, 15)]
    points = [
        measurement(name, value, "us", "lower", bytes=size)
        for size, *values in times
        for name, value in zip(("comm", "work", "both"), values, strict=True)
    ]
    found = derived.overlap(table(run("overlap", *points)))
    assert found.select("at.bytes", "overlap").rows() == [(8, pytest.approx(-2)), (64, pytest.approx(0.75))]


def test_mpi_share_comes_from_profiled_runs(tmp_path):
    frame = load(write_campaign(tmp_path / "c", workloads=["cg"], blocks=2, profiled=True))
    shares = dict(derived.mpi_share(frame).select("interconnect", "value").rows())
    assert shares == pytest.approx({"ib": 30, "tcp": 100 * (1 - 0.7 / 1.1)})


def test_energy_counts_each_run_once_and_only_where_it_was_measured(table):
    many = [measurement(name, 1, "s", "lower") for name in "abc"]
    frame = table(
        run("a", *many, counters={"energy_joules": 1000}, seconds=10),
        run("a", counters={"energy_joules": 3000}, seconds=10),
        run("b", *many, seconds=10),
    )
    assert derived.energy(frame).select("workload", "joules", "watts", "runs").rows() == [("a", 2000, 200, 2)]


@pytest.mark.parametrize(
    ("extra", "switch"),
    [
        (lambda size: 0, []),
        (lambda size: 2 * (size > 8192), [(8192, 16384)] * 2),
        (lambda size: -size / 2e4 * (size > 2**16), [(2**16, 2**17)] * 2),
        (lambda size: 5 * (size == 256), []),
    ],
    ids=["smooth", "handshake", "one copy fewer", "one slow point"],
)
def test_the_protocol_switch_is_a_step_that_lasts(table, extra, switch):
    times = {2**i: 1.5 + 2**i / 1e4 + extra(2**i) for i in range(23)}
    latency = [measurement("latency", time, "us", "lower", bytes=size) for size, time in times.items()]
    rate = [
        measurement("bandwidth", size / time, "MB/s", "higher", bytes=size) for size, time in times.items()
    ]
    assert derived.protocol_switch(table(run("pingpong", *latency, *rate)))["below", "above"].rows() == switch


def layout(workload, name, seconds, jitter=JITTER, **fields):
    return timed([seconds * each for each in jitter], {"layout": name}, workload=workload, **fields)


def standings(ranking):
    return [(entry.factors["layout"], entry.standing) for entry in ranking.entries]


def test_the_best_is_honest_about_ties_noise_and_failures(table):
    frame = table(
        layout("a", "slow", 15),
        layout("a", "fast", 10),
        layout("a", "close", 10.05, JITTER[::-1]),
        layout("a", "noisy", 10.4, [0.9, 1.1, 1, 0.95, 1.05]),
        layout("a", "broken", 1, status="failed"),
    )
    (ranking,) = best_by_workload(frame)
    assert standings(ranking) == [
        ("fast", "best"),
        ("close", "tied"),
        ("noisy", "undecided"),
        ("slow", "behind"),
        ("broken", "no result"),
    ]
    assert not ranking.clear


def test_the_best_overall_must_have_run_everything(table):
    times = {"a": {"x": 10, "y": 12, "z": 1}, "b": {"x": 30, "y": 10}}
    frame = table(*(layout(w, name, time) for w in times for name, time in times[w].items()))
    overall = best_overall(frame)
    assert standings(overall) == [("y", "best"), ("x", "behind"), ("z", "no result")]
    assert overall.entries[1].relative == pytest.approx(math.sqrt(1.2 / 3))
    assert overall.clear


def test_fewer_nodes_can_win_per_node_and_one_run_wins_nothing_clearly(table):
    frame = table(layout("a", "mpi", 10, [1], **on(4)), layout("a", "smt", 18, [1], **on(2)))
    assert standings(best_by_workload(frame)[0]) == [("mpi", "best"), ("smt", "undecided")]
    assert standings(best_by_workload(frame, per="node")[0]) == [("smt", "best"), ("mpi", "undecided")]
