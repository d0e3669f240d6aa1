"""The benchmarks and the profiler tell the truth about links whose truth we know."""

import contextlib

from bench.cluster import shell

LINE_RATE = 125  # MB/s at 1 Gbit/s, of which TCP's headers take 4%.


def figures(campaign, metric, **factors):
    assert {run["status"] for run in campaign.runs} == {"ok"}, [run["reason"] for run in campaign.runs]
    runs = [run for run in campaign.runs if factors.items() <= run["factors"].items()]
    return [each["value"] for run in runs for each in run["measurements"] if each["metric"] == metric]


def test_a_shaped_link_reads_as_its_rate(deployed):
    large = {"min_bytes": 262144, "max_bytes": 262144, "seconds": 0.5}
    workloads = [{"name": name, "parameters": large} for name in ("bandwidth", "bibandwidth")]
    campaign = deployed.run(
        {"name": "rate", "workloads": workloads, "factors": {"interconnect": "1gbe"}, "repeats": 2}
    )
    for run in campaign.runs:
        run["factors"]["workload"] = run["workload"]
    assert 0.7 * LINE_RATE < max(figures(campaign, "bandwidth", workload="bandwidth")) <= LINE_RATE
    assert LINE_RATE < max(figures(campaign, "bandwidth", workload="bibandwidth")) <= 2 * LINE_RATE


@contextlib.contextmanager
def delayed(milliseconds):
    """n1's eth3, led through a wire that holds each packet, both ways. The bridges are the head's."""
    start = f"""
        for tap in near far; do ip tuntap add $tap mode tap; ip link set $tap up; done
        ip link add detour type bridge; ip link set detour up
        ip link set n1-eth3 master detour; ip link set near master detour; ip link set far master eth3
        vde_switch --daemon --hub --tap near --sock /run/wire --pidfile /run/wire.pid
        setsid sh -c 'sleep 600 | wirefilter -v /run/wire:tap://far -d {milliseconds}' & echo $! > /run/filter.pid
    """
    stop = """
        kill -- "-$(cat /run/filter.pid)" "$(cat /run/wire.pid)"
        ip link set n1-eth3 master eth3; for link in detour near far; do ip link delete $link; done
    """
    try:
        shell("bash", "-ec", f"exec < /dev/null > /run/wire.log 2>&1\n{start}", user="root")
        yield
    finally:
        shell("bash", "-c", stop, user="root")


def test_a_delay_added_to_a_link_appears_in_the_latency(deployed):
    small = {"name": "pingpong", "parameters": {"min_bytes": 8, "max_bytes": 8, "seconds": 1}}
    study = {
        "name": "delay",
        "workloads": small,
        "factors": {"interconnect": ["unshaped", "10gbe"]},
        "repeats": 1,
    }
    with delayed(20):
        runs = {run["factors"]["interconnect"]: run for run in deployed.run(study).runs}
    least = {
        name: next(each["spread"]["min"] for each in run["measurements"] if each["metric"] == "latency")
        for name, run in runs.items()
    }
    assert 19_000 < least["unshaped"] - least["10gbe"] < 30_000


def test_mpis_share_of_cg_falls_from_the_slow_network_to_the_fast(deployed, cli):
    flat = {"name": "cg", "parameters": {"cells": "128x128x8"}}
    factors = {"interconnect": ["1gbe", "unshaped"]}
    campaign = deployed.run(
        {"name": "share", "workloads": flat, "factors": factors, "repeats": 2, "profile": "all"}
    )
    slow, fast = (
        min(figures(campaign, "mpi_share", interconnect=level)) for level in factors["interconnect"]
    )
    assert slow > fast
    assert all(
        run["profiled"] and len(campaign.unpack(run["profile"])["ranks"]) == 2 for run in campaign.runs
    )


def test_a_program_that_the_profiler_cannot_attach_to_still_runs_and_says_so(deployed):
    command = ["env", "LD_PRELOAD=libshakedown-witness.so", "pingpong", "--seconds", "0.1"]
    files = {"own.yml": {"name": "own", "command": command, "parser": "shakedown"}}
    study = {
        "name": "unattached",
        "workloads": "own.yml",
        "factors": {"interconnect": "unshaped"},
        "repeats": 1,
        "profile": "all",
    }
    (run,) = deployed.run(study, files).runs
    assert run["status"] == "ok"
    assert "did not attach" in run["flags"]["no-profile"]


def test_each_port_is_measured_without_mpi_and_health_is_read_before_and_after(deployed):
    study = {"name": "ports", "workloads": "port-tcp", "every_node": True, "nodelist": "n[1-2]", "repeats": 1}
    campaign = deployed.run(study)
    (run,), (attempt,) = campaign.runs, campaign.attempts
    assert (run["status"], {claim["verdict"] for claim in run["proof"]}) == ("ok", {"proved"}), run["reason"]
    rates = {
        each["at"]["port"]: each["value"] for each in run["measurements"] if each["at"].keys() == {"port"}
    }
    assert rates.keys() == {"eth0", "eth1", "eth2", "eth3"}
    assert rates["eth1"] < 1000 < rates["eth3"]
    assert [check["when"] for check in attempt.health] == ["before", "after"]
    assert campaign.unpack(attempt.health[1]["detail"])["nodes"]["n2"]["ports"]["eth1"]["mtu"] == 1500
