import json
import math
import random

import pytest
from click.testing import CliRunner
from imagined_runs import Machine, pingpong, write
from synthetic import measurement, timed, write_runs

from shakedown import predict
from shakedown.cli import shakedown
from shakedown.core.errors import InputError
from shakedown.predict import network, scaling
from shakedown.predict.replay import added_seconds, calls
from shakedown.predict.result import Refusal
from shakedown.profiles.demand import Demand

FAST = Machine()
GIGABIT = 0.95e9 / 8


def fitted(*runs):
    return network.fit("net", [{"status": "ok", "factors": {}, **run} for run in runs], {})


def eager_then_rendezvous(size):
    return 1e-6 + size / 4e9 if size < 16384 else 7e-6 + size / 12e9


def test_the_model_finds_each_protocol_with_its_latency_and_bandwidth():
    chance = random.Random(1)
    runs = [
        pingpong(lambda size: eager_then_rendezvous(size) * chance.lognormvariate(0, 0.01)) for _ in range(3)
    ]
    stream = {
        "workload": "bandwidth",
        "measurements": [measurement("bandwidth", 40, "MB/s", "higher", bytes=8)],
    }
    parts = [measurement(name, value, "us", None, bytes=1024) for name, value in (("both", 2.3), ("work", 2))]
    model = fitted(*runs, stream, {"workload": "overlap", "measurements": parts})
    found = [value for each in model.ranges for value in (each.latency, 1 / each.seconds_per_byte)]
    assert found == pytest.approx([1e-6, 4e9, 7e-6, 12e9], rel=0.03)
    assert model.rendezvous_bytes == 16384
    assert (model.gap, model.overhead) == pytest.approx((0.2e-6, 0.3e-6))


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ({"workload": "stream", "measurements": []}, "no pingpong was run"),
        (pingpong(FAST.message, largest=10), "does not show both latency and bandwidth"),
        (pingpong(lambda size: FAST.message(size) * 4 ** (math.log2(size) % 2)), "off any fit"),
    ],
)
def test_no_model_is_fitted_to_too_little_or_to_noise(run, reason):
    with pytest.raises(Refusal, match=reason):
        fitted(run)


@pytest.mark.parametrize(
    ("text", "bandwidth", "latency"),
    [
        ("400 Gbit/s, 1 us", 50e9, 1e-6),
        ("1.5\N{MICRO SIGN}s 100Gb/s", 12.5e9, 1.5e-6),
        ("12 GB/s", 12e9, None),
        (" 600 ns ", None, 6e-7),
    ],
)
def test_a_description_is_read(text, bandwidth, latency):
    found = network.describe(text)
    assert (found.bandwidth, found.latency) == pytest.approx((bandwidth, latency))


@pytest.mark.parametrize(
    "text", ["", "400", "400G", "2,5 Gbit/s", "0 Gbit/s", "-1 us", "1 us, 2 us", "1 gb/s"]
)
def test_a_description_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match="--network"):
        network.describe(text)


@pytest.mark.parametrize("overlaps", [False, True])
@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("200 Mbit/s", {"bandwidth": GIGABIT / 5}),
        ("1 Gbit/s, 300 us", {"bandwidth": GIGABIT, "latency": 3e-4}),
        ("400 Gbit/s, 1 us", {"bandwidth": 400 * GIGABIT, "latency": 1e-6}),
    ],
)
def test_a_timeline_shows_what_computing_hides(tmp_path, overlaps, text, changes):
    machine = FAST.but(overlaps=overlaps)
    (found,) = predict.on_network(write(tmp_path / "c", {"ib": machine}, timeline=True), text)
    truth = machine.but(**changes).seconds
    assert found.estimate.value == pytest.approx(truth, rel=0.02)
    assert found.estimate.low < truth < found.estimate.high


def test_without_a_timeline_the_range_holds_both_ends_and_the_assumption_is_told(tmp_path):
    (found,) = predict.on_network(write(tmp_path / "c", {"ib": FAST}), "200 Mbit/s")
    exposed, hidden = (FAST.but(bandwidth=GIGABIT / 5, overlaps=each).seconds for each in (False, True))
    assert found.estimate.value == pytest.approx(exposed, rel=0.02)
    assert found.estimate.low < hidden < exposed < found.estimate.high
    assert any("No transfer overlaps" in each for each in found.estimate.assumptions)


def test_a_measured_network_can_be_a_level_or_another_campaign_and_can_be_the_faster(tmp_path):
    slow = FAST.but(bandwidth=50e6, latency=1e-4)
    both = write(tmp_path / "both", {"ib": FAST, "tcp": slow}, timeline=True)
    other = write(tmp_path / "other", {"ib": slow}, profiled=False)
    for target, source, truth in (("tcp", None, slow), ("ib", None, FAST), (str(other), "ib", slow)):
        (found,) = predict.on_network(both, target, source=source)
        assert found.estimate.value == pytest.approx(truth.seconds, rel=0.02)


def test_a_wavefront_pays_for_each_direction_in_turn():
    """Ten sends, then ten receives, with 1 ms of work between calls, on a link that needs 3 ms for each."""
    names = (["MPI_Send"] * 10 + ["MPI_Recv"] * 10) * 20
    events = [[n * 1e-3, 0, call, 0, "", 3000] for n, call in enumerate(names)]
    links = [network.Network("", 0, rate, (network.Range(0, 0, 1 / rate),)) for rate in (1e12, 1e6)]
    families = {"MPI_Send": "send", "MPI_Recv": "receive"}
    added = added_seconds(calls(events, families), Demand(2, {}, [0, 0], 0, 0, 0), 1, tuple(links), False)
    assert 0.4 + added == pytest.approx(1.2, rel=0.08)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"profiled": False}, "no MPI profile"),
        ({"micros": False}, "no pingpong was run on ib"),
        ({"flags": {"oversubscribed": "."}}, "shared cores"),
    ],
)
def test_it_refuses_and_exits_2_where_the_data_carry_nothing(tmp_path, options, reason):
    campaign = write(tmp_path / "c", {"ib": FAST}, **options)
    done = CliRunner().invoke(
        shakedown, ["predict", str(campaign), "--network", "1 Gbit/s", "--format", "json"]
    )
    (found,) = json.loads(done.output)
    assert (done.exit_code, found["predicted"]) == (2, None)
    assert reason in found["refusal"]


def test_the_table_marks_a_prediction_and_gives_its_range_and_assumptions(tmp_path):
    campaign = str(write(tmp_path / "c", {"ib": FAST}, timeline=True, noise=0))
    output = CliRunner().invoke(shakedown, ["predict", campaign, "--network", "200 Mbit/s"]).output
    assert output.startswith("PREDICTIONS, not measurements")
    assert "1.07 s 200 Mbit/s ~ 3.09 s 2.89 s to 3.29 s" in " ".join(output.split())
    assert "Latency stays at 10 us, as on ib." in output
    assert (
        "latency 10 us, bandwidth 1,000 MB/s" in CliRunner().invoke(shakedown, ["predict", campaign]).output
    )


TRENDS = {
    "weak, with reductions": lambda nodes: 10 + 0.5 * math.log2(nodes),
    "weak, with a transpose": lambda nodes: 10 + 0.8 * math.sqrt(nodes),
    "strong": lambda nodes: 2 + 400 / nodes + 0.3 * math.log2(nodes),
    "strong, past its best": lambda nodes: 1 + 100 / nodes + 0.05 * nodes,
}


def series(trend, counts=(2, 4, 8, 16, 32, 64), seed=0):
    chance = random.Random(seed)
    return {nodes: [trend(nodes) * chance.lognormvariate(0, 0.01) for _ in range(5)] for nodes in counts}


@pytest.mark.parametrize("trend", TRENDS.values(), ids=TRENDS)
def test_a_scaling_series_is_carried_four_times_as_far(trend):
    for seed in range(3):
        found = scaling.on_nodes(series(trend, seed=seed), 256)
        assert found.low < trend(256) < found.high < 2 * found.low
        assert found.value == pytest.approx(trend(256), rel=0.2)


@pytest.mark.parametrize(
    ("times", "nodes", "reason"),
    [
        (series(math.sqrt, (2, 4, 8)), 16, "a trend needs 4"),
        (series(math.sqrt, (100, 102, 104, 106)), 800, "each at least 20% above the last"),
        (series(math.sqrt, (2, 100, 102, 104)), 200, "each at least 20% above the last"),
        (series(math.sqrt, (64, 80, 100, 128)), 1024, "run it on 256 first"),
        (series(math.sqrt), 64, "no fewer"),
        (series(math.sqrt), 1024, "run it on 128 first"),
        (series(lambda nodes: 100 / nodes / (3 if nodes > 8 else 1)), 128, "off every usual trend"),
        (series(lambda nodes: 10 + (4 if nodes == 64 else 0)), 128, "the trend is changing"),
    ],
)
def test_a_series_that_is_short_far_or_broken_is_refused(times, nodes, reason):
    with pytest.raises(Refusal, match=reason):
        scaling.on_nodes(times, nodes)


def test_imported_series_in_other_units_are_predicted_apart_for_each_level(tmp_path):
    runs = [
        run
        for level, cost in (("ib", 500), ("tcp", 2000))
        for nodes in (2, 4, 8, 16, 32)
        for run in timed([1e4 + cost * math.log2(nodes)] * 2, {"nodes": str(nodes), "net": level}, unit="ms")
    ]
    campaign = str(write_runs(tmp_path / "c", runs))
    done = CliRunner().invoke(shakedown, ["predict", campaign, "--nodes", "64", "--format", "json"])
    found = {each["factors"]["net"]: each["predicted"] for each in json.loads(done.output)}
    assert found == pytest.approx({"ib": 13, "tcp": 22}, rel=0.03)


def test_a_short_series_that_falls_a_little_is_not_taken_for_flat():
    def trend(nodes):
        return 84 + 1024 / nodes

    found = scaling.on_nodes(series(trend, (64, 80, 100, 128)), 256)
    assert found.low < trend(256) < found.high


@pytest.mark.parametrize(
    ("lost", "refusal"),
    [
        ({64: 4}, "4 of its 4 runs on 64 nodes failed or timed out"),
        ({32: 2}, "2 of its 4 runs on 32 nodes"),
        ({32: 1}, ""),
        ({2: 3}, ""),
    ],
)
def test_a_trend_is_not_carried_through_lost_runs_but_may_start_after_them(tmp_path, lost, refusal):
    runs = []
    for nodes in sorted({2, 4, 8, 16, 32, *lost}):
        gone, factors = lost.get(nodes, 0), {"nodes": str(nodes)}
        runs += timed([1000 / nodes * (0.5 if gone > 1 else 1)] * (4 - gone), factors)
        runs += [{"factors": factors, "status": "timeout"}] * gone
    (found,) = predict.on_nodes(write_runs(tmp_path / "c", runs), [64])
    assert refusal in found.refusal
    assert refusal or found.estimate.value == pytest.approx(1000 / 64, rel=0.03)


def test_no_time_is_predicted_for_a_network_on_which_the_runs_timed_out(tmp_path):
    both = write(tmp_path / "both", {"ib": FAST, "tcp": FAST.but(bandwidth=50e6)})
    (found,) = predict.on_network(both, "tcp")
    assert found.estimate
    lost = {
        "workload": found.workload,
        "factors": {**found.factors, "interconnect": "tcp"},
        "status": "timeout",
    }
    (found,) = predict.on_network([both, write_runs(tmp_path / "later", [lost] * 3)], "tcp")
    assert "3 of its 3 runs on tcp failed or timed out" in found.refusal


@pytest.mark.parametrize(
    ("name", "nodes", "said"), [("narrow", 800, "20% above"), ("timeouts", 64, "timed out")]
)
def test_the_known_wrong_predictions_are_refused(cli, samples, tmp_path, name, nodes, said):
    cli("import", samples / "cases" / f"predict-{name}.csv", "--into", tmp_path / "c")
    done = cli("predict", tmp_path / "c", "--nodes", nodes, expect=2)
    assert said in " ".join((done.stdout + done.stderr).split())
