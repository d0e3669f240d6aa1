"""Workloads with a server and a client."""

import itertools
import json
import sys

import pytest
from bench.synthetic import measurement
from hypothesis import given
from hypothesis import strategies as st
from local_cluster import Job
from sites import configuration, site

from shakedown.core.errors import InputError
from shakedown.core.levels import Unavailable, pairs
from shakedown.core.run import pair_results
from shakedown.core.run.pair_results import Pair
from shakedown.spec import workload

SERVER = """
import socket, sys
with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as server:
    server.accept()[0].sendall(sys.argv[2].encode())
"""
CLIENT = """
import os, socket, sys
told = socket.create_connection(("127.0.0.1", int(sys.argv[1]))).recv(9).decode()
print("took", int(told) + (os.environ["SLURMD_NODENAME"] == "b"))
"""


@given(st.integers(2, 40), st.integers(0, 5))
def test_every_node_has_a_turn_and_no_two_meet_twice(count, asked):
    hosts = list(map(str, range(count)))
    rounds = pairs.rounds(hosts, pairs.round_count(count, {"rounds": str(asked)}))
    met = [pair for each in rounds for pair in each]
    assert all(len({host for pair in each for host in pair}) == 2 * len(each) for each in rounds)
    assert len(set(met)) == len(met)
    assert set(itertools.chain(*met)) == set(hosts)
    assert asked or len(met) == count * (count - 1) // 2


def test_a_rail_leaves_out_a_port_that_is_down_and_takes_in_one_that_is_renamed():
    def ports(*names):
        return [{"name": n.strip("!"), "kind": "ethernet", "trouble": "is down" * ("!" in n)} for n in names]

    nodes = {
        "a": ports("e0", "e1"),
        "b": ports("e0", "e1"),
        "c": ports("e0", "x1"),
        "d": ports("e0", "e1!", "v"),
    }
    assert pairs.rails("tcp", site().as_dict(), nodes) == {
        "e0": dict.fromkeys("abcd", "e0"),
        "e1": {"a": "e1", "b": "e1", "c": "x1"},
    }


def merged(speed):
    def pair(client, server):
        value = speed(client, server)
        found = [measurement("tcp_bandwidth", value, "Mbit/s", "higher")]
        return Pair(client, server, "e0", "ok" if value else "failed", "" if value else "refused", found)

    played = [pair(*ends) for ends in itertools.permutations("abcd", 2)]
    fields = pair_results.merge(configuration("port-tcp").workload, "abcd", played)
    return fields, {m["at"]["node"]: m["value"] for m in fields["measurements"] if "_by_node" in m["metric"]}


def test_a_port_that_is_slow_one_way_lowers_its_own_value_only():
    assert merged(lambda client, server: 1 if server == "c" else 9)[1] == {"a": 9, "b": 9, "c": 1, "d": 9}


def test_a_failure_is_laid_on_the_node_or_on_the_one_link():
    fields, values = merged(lambda client, server: 0 if "c" in (client, server) else 9)
    assert (fields["status"], list(fields["alone"]), fields["pairs"], list(values)) == (
        "failed",
        ["c"],
        [],
        [*"abd"],
    )
    fields, _ = merged(lambda client, server: 0 if (client, server) == ("a", "b") else 9)
    assert (fields["alone"], [(each["node"], each["peer"]) for each in fields["pairs"]]) == ({}, [("a", "b")])


@pytest.mark.parametrize(
    ("moved", "verdict"),
    [
        ({"ib1": 10**9, "mlx5_1:1": 10**9 + 5000, "ib0": 900}, "proved"),
        ({"ib1": 4000, "ib0": 10**9}, "refuted"),
        ({"ib0": 10**9}, "unknown"),
    ],
)
def test_traffic_that_linux_routes_by_another_port_is_refuted(moved, verdict):
    assert (
        pair_results.port_claim([("a", "ib1", {"ib1": 10**9}), ("b", "ib1", moved)], True)["verdict"]
        == verdict
    )


def test_a_level_that_would_not_reach_it_is_skipped():
    for factors, told in (
        ({"interconnect": "tcp"}, "`interconnect`"),
        ({"tuning": "no-thp"}, "applied to ranks"),
    ):
        with pytest.raises(Unavailable, match=told):
            configuration("port-tcp", **factors)
    with pytest.raises(Unavailable, match="no working RDMA port"):
        configuration("port-rdma", site(devices=[{"name": "eno1", "kind": "ethernet"}]))


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"server": "serve"}, "give the server {tcp_port}"),
        ({"command": "call {address}"}, "unknown placeholder"),
        ({"server": [], "command": "call", "ports": "tcp"}, "add `server`"),
        ({"parameters": {"server": 1}}, "give the parameter another name"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, changes, told):
    metrics = {"t": {"unit": "s", "better": "lower", "pattern": r"(\d)"}}
    usual = {
        "name": "w",
        "server": "serve {tcp_port}",
        "command": "call {server} {tcp_port}",
        "metrics": metrics,
    }
    (tmp_path / "w.yml").write_text(json.dumps(usual | changes))
    with pytest.raises(InputError, match=told):
        workload.load(tmp_path / "w.yml")


def test_the_runner_starts_both_ends_both_ways_and_names_a_server_that_fails(tmp_path):
    ends = {
        "server": [sys.executable, "-c", f"assert {{x}} != 0, 'no licence'{SERVER}", "{tcp_port}", "{x}"],
        "command": [sys.executable, "-c", CLIENT, "{tcp_port}"],
    }
    job = Job(tmp_path, "", levels=("5", "0"), changes=ends)
    assert job.run() == 1
    runs = {run["factors"]["param.x"]: run for run in job.campaign.runs}
    values = {(m["metric"], *m.get("at", {}).values()): m["value"] for m in runs["5"]["measurements"]}
    assert (runs["5"]["status"], values["time", "a", "b"], values["time", "b", "a"]) == ("ok", 5, 6)
    assert values["time_by_node", "a"] == values["time_by_node", "b"] == values["time",] == 6
    assert "the server never listened: AssertionError: no licence" in runs["0"]["reason"]
