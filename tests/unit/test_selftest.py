"""Every capture in tests/recorded/selftests, replayed as it is: the labs', and any that a user sends."""

import json
from pathlib import Path

import pytest
import recorded
from click.testing import CliRunner
from sites import site

from shakedown.cli import shakedown
from shakedown.core import slurm
from shakedown.core.migrations import with_defaults
from shakedown.core.proofs import binding, network, ranks, settings
from shakedown.core.proofs.common import proved, refuted
from shakedown.node import hardware
from shakedown.selftest import capture, cases, formats, verdicts

CAPTURES = sorted(recorded.CAPTURES.glob("*.json"))
LAB = recorded.CAPTURES / "namespace-lab.json"
PROOFS = {
    "world-size": (ranks, "world_size"),
    "hosts": (ranks, "hosts"),
    "mpi": (ranks, "library"),
    "runtime": (ranks, "runtime"),
    "binding": (binding, "cpus"),
    "memory": (binding, "memory"),
    "interconnect": (network, "interconnect"),
    "tuning": (settings, "tuning"),
    "environment": (settings, "environment"),
}


def replay(path):
    return CliRunner().invoke(shakedown, ["selftest", "--replay", str(path)])


def lay_out(tree, root):
    for name, text in {**tree["files"], **tree["links"]}.items():
        path = root / name
        assert root in path.resolve().parents
        Path(*path.parts[: path.parts.index("..")] if ".." in path.parts else path.parts[:-1]).mkdir(
            parents=True, exist_ok=True
        )
        if name in tree["links"]:
            path.symlink_to(text)
        else:
            path.write_text(text)
    return root


@pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.stem)
def test_no_true_run_is_refuted_and_no_lie_passes(path):
    result = verdicts.judge(capture.read(path))
    assert result.bugs == [] and len(result.lies) > len(PROOFS)


@pytest.mark.parametrize("path", CAPTURES, ids=lambda path: path.stem)
def test_the_probe_reads_from_the_files_what_the_nodes_told(path, tmp_path):
    found = capture.read(path)
    assert (
        slurm.parse_config(found["tools"]["config"])["SLURM_VERSION"]
        == found["plan"]["site"]["slurm"]["version"]
    )
    for host, tree in found["trees"].items():
        read, told = (
            hardware.identity(lay_out(tree, tmp_path / host), {}),
            found["outcomes"][0]["nodes"][host],
        )
        assert read["cores"] == told["cores"] and read["gids"] == told["gids"]
        assert [port | {"trouble": ""} for port in read["ports"]] == [
            p | {"trouble": ""} for p in told["ports"]
        ]


@pytest.mark.parametrize("claim", PROOFS)
@pytest.mark.parametrize(
    ("verdict", "named"), [(proved, "A lie passed"), (refuted, "A true run was refuted")]
)
def test_a_proof_that_is_broken_either_way_fails_it_and_is_named(monkeypatch, claim, verdict, named):
    monkeypatch.setattr(*PROOFS[claim], lambda *_: verdict(claim, "broken"))
    done = replay(LAB)
    assert done.exit_code == 1
    assert f"BUG: {named}" in done.output and f"{claim}: broken" in " ".join(done.output.split())


def test_a_job_that_is_cut_short_fails_it_and_keeps_what_ran():
    found = capture.read(LAB)
    found |= {"outcomes": found["outcomes"][:3], "complaint": "DUE TO TIME LIMIT"}
    result = verdicts.judge(found)
    assert not result.is_good and [row.verdict for row in result.rows[:4]] == ["proved"] * 3 + ["failed"]
    assert "DUE TO TIME LIMIT" in " ".join(" ".join(formats.page(result)).split())


def test_on_infiniband_it_tries_each_fabric_and_says_what_it_leaves():
    order, untried = cases.choose(site())
    tried = {(case["factor"], case["level"]): case for case in order["cases"]}
    assert {level for factor, level in tried if factor == "interconnect"} >= {
        "ib",
        "ib-dc",
        "ib-2rails",
        "ipoib",
    }
    assert {("mpi", "intel"), ("tuning", "async-progress"), ("layout", "socket-1")} <= tried.keys()
    assert tried["lie", cases.WRONG_NETWORK]["factors"]["interconnect"].startswith("ib")
    assert tried["runtime", "native"]["factors"]["interconnect"] == "ib"
    assert {each["level"]: each["reason"] for each in untried}["core-spec"] == "it needs a job of its own"
    assert (
        "tickless" not in order["plan"]["tunings"]
    )  # Else nodes that always have nohz_full would refute `default`.


def test_names_and_addresses_are_masked_and_versions_are_not():
    text = LAB.read_text().replace("host-1", "nid001").replace('"/shakedown', '"/scratch/ann/x')
    found = json.loads(text)
    with_defaults(found["plan"])
    found["plan"]["site"]["slurm"]["options"] = {"account": "physics"}
    found["outcomes"][0] |= {
        "output": "ann@nid001: connect(172.16.4.7:80) failed in /opt/mpich/8.1.22.12/lib"
    }
    found["trees"]["nid001"]["files"]["sys/a/gids/3"] = "0000:0000:0000:0000:0000:ffff:ac10:0407"
    found["outcomes"][0]["nodes"]["nid001"]["cmdline"] = "root=nfs:server:/image isolcpus=1"
    hidden = capture.masked(found, {"ann"})
    assert not [
        name
        for name in ("nid001", "scratch", "physics", "nfs:", "172.16", "ac10")
        if name in json.dumps(hidden)
    ]
    assert hidden["outcomes"][0]["output"].startswith("user-1@host-1: ") and "8.1.22.12" in json.dumps(hidden)
    assert verdicts.judge(hidden).is_good


@pytest.mark.parametrize(
    "damage", [lambda text: text[:999], lambda _: "[]", lambda t: t.replace('"ranks":[', '"r":[')]
)
def test_a_file_that_is_no_capture_is_refused_by_name(cli, tmp_path, damage):
    (path := tmp_path / "bad.json").write_text(damage(LAB.read_text()))
    assert "bad.json: is not a whole capture" in cli("selftest", "--replay", path, expect=2).stderr


@pytest.mark.parametrize(("share", "remark"), [(0.9, ""), (0.3, "much slower than auto on the same devices")])
def test_a_level_that_caps_the_link_which_auto_fills_is_pointed_out(share, remark):
    found = capture.read(LAB)
    outcomes = {
        case["level"]: outcome for case, outcome in zip(found["cases"], found["outcomes"], strict=True)
    }
    outcomes["auto"]["nodes"] = outcomes["10gbe"]["nodes"]
    for level in ("10gbe", "1gbe"):
        outcomes[level]["figures"]["bandwidth_large"] = share * outcomes["auto"]["figures"]["bandwidth_large"]
    remarks = {speed.level: speed.remark for speed in verdicts.judge(found).networks}
    assert (remarks["auto"], remarks["10gbe"], remarks["1gbe"]) == ("over eth2", remark, "")
