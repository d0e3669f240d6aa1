"""`shakedown selftest` on the lab. tests/unit/test_selftest.py replays what it captures."""

import os
import subprocess
import sys

import pytest
import recorded

BROKEN = """
from shakedown.cli import main
from shakedown.core.proofs import common, network
network.interconnect = lambda config, nodes: common.{}("interconnect", "whatever happened")
main()
"""


def test_it_passes_and_its_capture_names_nobody_and_replays_to_the_same_verdicts(deployed, cli, tmp_path):
    before, capture = set(os.listdir(deployed.directory)), tmp_path / "capture.json"
    told = cli("selftest", "--site", deployed.directory / "site.json", "--capture", capture).stdout
    assert set(os.listdir(deployed.directory)) == before
    assert "Passed: no true run was refuted" in told and "unknown" not in told
    assert "1gbe, 10gbe, unshaped" in " ".join(told.partition("Not tried")[0].split())
    assert "The container beside native" in told
    text = capture.read_text()
    assert not [name for name in ('"n1"', " n1", "n2 ", "test site", "10.213.") if name in text]
    assert told.endswith(cli("selftest", "--replay", capture).stdout)
    recorded.keep_capture("namespace-lab", text)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("verdict", "named"),
    [("proved", "A lie passed: the wrong network"), ("refuted", "A true run was refuted: interconnect=auto")],
)
def test_it_fails_and_names_a_proof_that_is_broken(deployed, verdict, named):
    command = [
        sys.executable,
        "-c",
        BROKEN.format(verdict),
        "selftest",
        "--site",
        deployed.directory / "site.json",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and f"BUG: {named}" in done.stdout
