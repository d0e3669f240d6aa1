"""Faults that the lab plants. Times are only ever held to a least value, which a busy machine can't break."""

import subprocess
import sys

import pytest
from bench.cluster import shell, wait_until
from bench.groups import explanation

from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.explain.sides import SideIndex
from shakedown.explain.suspects import EXAMINERS, Suspect
from shakedown.lab import faults

STATE = (
    "ip -oneline -details link | grep -oE '^[0-9]+: [^ ]+|master [^ ]+|gso_max_size [0-9]+'; "
    "tc qdisc; nft list ruleset; pgrep -af '^(wirefilter|sh -c while)'; "
    f"cat {faults.SHARE_FILE} /run/n2-eth3-? 2> /dev/null; true"
)
TO_N2 = "import socket, time; n2 = '10.213.3.12'; begun = time.monotonic(); "


def state():
    return [shell("sh", "-c", STATE, node=node, user="root") for node in ("head", "n1", "n2")]


def on_n1(code):
    return float(shell("python3", "-c", f"{TO_N2}{code}; print(time.monotonic() - begun)", node="n1"))


def unheard():
    """Datagrams that have reached n2's stack for a port on which nothing listens."""
    rows = [line.split() for line in shell("cat", "/proc/net/snmp", node="n2").splitlines() if "Udp:" in line]
    return int(dict(zip(*rows, strict=True))["NoPorts"])


def datagrams(count, size):
    send = f"[udp.sendto(bytes({size}), (n2, 9)) for _ in range({count})]"
    return f"udp = socket.socket(type=socket.SOCK_DGRAM); {send}"


def test_each_fault_acts_and_is_undone(lab):
    before = state()
    with faults.planted("throttle", "n1", 10):
        assert on_n1(datagrams(500, 1400)) > 0.25  # 0.56 s of bytes, less what the socket's buffer holds.
    with faults.planted("delay", "n2", 100):
        assert on_n1("socket.create_connection((n2, 22))") > 0.19
        with pytest.raises(InputError, match="another fault of its kind"), faults.planted("delay", "n1"):
            pass
    with faults.planted("loss", "n2", 20):
        start = unheard()
        on_n1(datagrams(500, 8))
        assert 300 < unheard() - start < 470
    with faults.planted("hog", "n2"), faults.planted("imbalance", "n2", 1.5):
        during = state()
        assert during[:2] == before[:2]
        assert "sh -c while" in during[2]
        assert during[2].endswith("150\n")
    assert state() == before


def test_a_fault_does_not_outlive_a_holder_that_is_killed(lab):
    before = state()
    command = [sys.executable, "-m", "shakedown", "lab", "fault", "throttle"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as holder:
        said = holder.stdout.readline()
        during = state()
        holder.kill()
    assert said.startswith("Planted throttle on n2")
    assert all(now != was for now, was in zip(during, before, strict=True))
    wait_until(lambda: state() == before, "the fault to be undone", 30)


def test_real_runs_hold_the_evidence_that_explain_weighs(deployed):
    levels = {"interconnect": "unshaped", "runtime": "native", "nodes": "2"}
    factors = {**levels, "env.X": ["1", "2"]}
    made = Campaign(explanation.campaign(deployed, "evidence", "none", "", repeats=1, factors=factors))
    sides = SideIndex({"": made}, apart=False)
    pair = [sides.of("solver", {**levels, "env.X": level}) for level in "12"]
    weighed = {
        each.evidence.cause for examine in EXAMINERS for each in examine(*pair) if isinstance(each, Suspect)
    }
    assert weighed >= {"latency", "os-noise", "page-faults", "imbalance", "packet-loss"}
    assert pair[0].demand.link_bytes["n1"] >= 149 * 32 * 32 * 8


@pytest.mark.extended
@pytest.mark.timeout(900)
def test_most_planted_faults_are_named_on_a_quiet_machine(deployed):
    trials = list(explanation.trials(deployed, rounds=1))
    wrong = [
        kind for kind, node, *pair in trials if not explanation.is_right(kind, node, explanation.named(*pair))
    ]
    assert len(wrong) <= 2, wrong
