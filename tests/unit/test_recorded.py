"""The probe, the proofs and the tuner, on what the lab's virtual machines really gave. See tests/recorded.py."""

import json

import pytest
import recorded
from sites import configuration

from shakedown.core.counters import Sampler
from shakedown.core.factors import prove
from shakedown.core.model.evidence import Observed
from shakedown.core.proofs import binding, network, ranks
from shakedown.node import hardware
from shakedown.node.probe import cluster, mpi, trial
from shakedown.spec.site import Site
from shakedown.tuner import controls
from shakedown.tuner.__main__ import offer
from shakedown.tuner.host import Config, Host
from shakedown.tuner.knobs import Resolver
from shakedown.tuner.protected_interfaces import ProtectedInterfaces
from shakedown.tuner.slurm import SlurmClient


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return recorded.tree("n1", tmp_path_factory.mktemp("n1"))


@pytest.fixture(scope="module")
def said():
    return recorded.read("tools")


def test_the_probe_reads_sockets_threads_and_numa_domains(root):
    node = hardware.describe(set(range(8)), root, "x86_64")
    assert (node["cores"], node["threads_per_core"]) == ([["0-1", "2-3"], ["4-5", "6-7"]], 2)
    assert [domain["cpus"] for domain in node["numa"]] == ["0-3", "4-7"]
    assert (node["cpu_level"], node["isolated"], node["governors"]) == ("x86-64-v2", "", [])


def test_the_probe_reads_soft_roce_and_the_trial_tries_its_routable_gid_first(root, said):
    port, _ = hardware.rdma_devices(root)
    assert port == {
        "name": "rxe0:1",
        "kind": "roce",
        "gbit_s": 25,
        "trouble": "",
        "under": ["eth1"],
        "gid_index": 1,
        "distances": {},
        "has_counterpart": False,
    }
    gids = hardware.identity(root, {})["gids"]
    assert trial.gid_candidates(port, [gids, gids]) == [1, 0]
    assert trial.gid_candidates(port, [gids, gids | {"rxe0:1/1": "RoCE v1 IPv4 eth1"}]) == [0]
    assert "rc_verbs" in mpi.ucx_transports(said["ucx_info"])


def test_the_sampler_reads_soft_roces_packets_and_makes_up_no_bytes(root):
    sampler = Sampler(root)
    sampler.start()
    assert sampler.stop()["devices"]["rxe0:1"] == {"kind": "roce", "tx_packets": 0, "rx_packets": 0}


@pytest.mark.parametrize(("step", "cpus"), [("step", 8), ("step-thread-spec", 7)])
def test_a_step_knows_its_jobs_cpus_and_its_switch(root, said, step, cpus):
    told = hardware.identity(root, dict(line.split("=", 1) for line in said[step].splitlines()))
    assert (told["slurm_cpus"], told["switches"]) == (cpus, "leaf")


def test_the_gid_that_the_trial_found_is_what_roce_is_launched_with():
    config = configuration(on=Site.model_validate(recorded.read("site")), interconnect="roce", size="smoke")
    assert config.network.env["UCX_IB_GID_INDEX"] == "0"
    assert config.network.env["UCX_RC_VERBS_TX_CQ_MODERATION"] == "0"


@pytest.mark.parametrize("study", ["demo-vm", "roce", "layouts", "profiles", "boot", "renamed"])
def test_every_claim_of_an_honest_run_is_proved(study):
    for config, nodes in recorded.runs(study):
        assert [claim for claim in prove(config, Observed(nodes)) if claim["verdict"] != "proved"] == []


@pytest.mark.parametrize(
    ("level", "why"), [("fallen", "UCX reports tcp over eth1"), ("idle-rail", "was idle")]
)
def test_a_lie_about_the_network_is_refuted(level, why):
    ((config, nodes),) = recorded.runs("lies", interconnect=level)
    claim = network.interconnect(config, nodes)
    assert (claim["verdict"], why in claim["detail"]) == ("refuted", True)


def test_a_rank_on_the_far_socket_proves_nearest_only_with_that_sockets_port():
    (config, near), (_, far) = (
        recorded.runs("nearest", interconnect=name, layout="socket-1")[0] for name in ("nearest", "first")
    )
    assert [network.interconnect(config, nodes)["verdict"] for nodes in (near, far)] == ["proved", "refuted"]


def test_the_counters_alone_tell_soft_roce_from_tcp_on_the_same_interface():
    runs = {level: recorded.runs("demo-vm", interconnect=level)[0] for level in ("tcp", "roce")}
    for label, other in (("tcp", "roce"), ("roce", "tcp")):
        silent = {host: node | {"ucx_lanes": []} for host, node in runs[other][1].items()}
        assert network.interconnect(runs[label][0], silent)["verdict"] == "refuted"


@pytest.mark.parametrize(
    ("label", "ran_as"),
    [
        ("mpi", "mpi-smt"),
        ("mpi", "unbound"),
        ("unbound", "mpi"),
        ("mpi-smt", "mpi"),
        ("hybrid-smt", "mpi"),
        ("mpi-smt-spec", "mpi-smt"),
        ("hybrid-smt-spec", "hybrid-smt"),
        ("socket-0", "socket-1"),
        ("interleaved", "local-memory"),
        ("cyclic", "default"),
    ],
)
def test_one_layouts_evidence_refutes_another(label, ran_as):
    ((config, _),), ((_, nodes),) = (
        recorded.runs("layouts", layout=name, nodes="2") for name in (label, ran_as)
    )
    assert "refuted" in {
        claim["verdict"] for claim in prove(config, Observed(nodes)) if claim["claim"] != "world-size"
    }


def test_a_hybrid_run_whose_main_threads_did_nearly_all_the_work_is_still_rightly_placed():
    ((config, nodes),) = recorded.runs("layouts", layout="hybrid-smt", nodes="1")
    for rank in (rank for node in nodes.values() for rank in node["ranks"]):
        rank |= {"cpus": rank["cpus"].partition("-")[0], "threads": 1}
    assert binding.cpus(config, nodes)["verdict"] == "proved"


def test_unbound_ranks_that_all_ran_on_one_cpu_are_refuted_though_their_masks_were_free():
    ((config, nodes),) = recorded.runs("isolated")
    assert {rank["cpus"] for rank in nodes["n2"]["ranks"]} == {"0-7"}
    claim = binding.cpus(config, nodes)
    assert claim["verdict"] == "refuted"
    assert "all ran on CPU 0, and left 1-7 unused, since the kernel moves nothing" in claim["detail"]
    nodes["n2"]["isolated"] = ""  # As under a cpuset without load balancing, which no file tells of.
    assert "while they waited" in binding.cpus(config, nodes)["detail"]


def test_the_probe_reads_the_cpus_that_a_tickless_boot_isolates(tmp_path):
    assert (
        hardware.describe(set(range(8)), recorded.tree("tickless", tmp_path), "x86_64")["isolated"] == "1-7"
    )


def test_nodes_under_two_switches_refute_one_switch():
    ((config, nodes),) = recorded.runs("layouts", layout="one-switch", nodes="2")
    nodes["n2"]["switches"] = "spine.other"
    assert "under 2 switches (leaf and other), not 1" in ranks.hosts(config, nodes)["detail"]


class Guest(Host):
    """The recorded node, whose commands print what they printed there."""

    def __init__(self, root, said):
        super().__init__(
            Config(**json.loads((root / "etc/shakedown/tuner.json").read_text()) | {"node": "n1"}), root
        )
        self.said = said

    def has(self, program):
        return True

    def addresses(self, name):
        return [{"head": "10.213.0.1", "n1": "10.213.0.11"}.get(name, name)]

    def run(self, *words):
        answers = {
            "config": self.said["config"],
            "node": self.said["nodes"],
            "address": self.said["addresses"],
        }
        answers |= {"route": '[{"dev": "eth0"}]', "tuned-adm": "Current active profile: virtual-guest"}
        return next(answers[word] for word in words if word in answers)


def test_the_survey_says_which_profiles_the_guests_can_have(root, said):
    (root / "usr/lib/tuned/latency-performance").mkdir(parents=True)
    (root / "usr/lib/tuned/latency-performance/tuned.conf").touch()  # It is tuned's own, so it isn't kept.
    (root / "proc/sys/vm/drop_caches").touch()  # It can't be read.
    offered = offer(Guest(root, said))
    recorded = (root / "etc/shakedown/tuning-profiles.json").read_text()
    assert offered == json.loads(recorded.replace("root's profile", "the tuning profile"))  # Either wording.
    assert cluster.merge_privileged({"n1": {"privileged": offered}})["smt_off"] == ["no-smt"]


def test_the_watchdogs_are_saved_together(root, said):
    guest = Guest(root, said)
    changes = Resolver(guest, ProtectedInterfaces(guest, SlurmClient(guest))).changes(
        "sysctl.kernel.watchdog", "0"
    )
    assert [controls.read(guest, control) for control, _ in changes] == ["1", "0 1 1"]
