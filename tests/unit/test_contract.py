"""The contract, the checks of health, and the certificate."""

import csv
import html
import io
import re
import shlex
import subprocess

import pytest
from bench.fleets import Fleet
from pretend_slurm import Cluster

from shakedown import report
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.outliers import contract, formats
from shakedown.outliers.draft import draft
from shakedown.report.certificate import RECORDS_COMMAND

FEW = [{"name": "stream", "alone": True}, "all-pairs", "port-rdma"]
PORT = "mlx5_1:1"


def setting(*path):
    def change(health, when):
        *keys, last, value = path
        for key in keys:
            health = health[key]
        health[last] = value

    return change


def rising(*path):
    return lambda health, when: when == "after" and setting(*path)(health, when)


@pytest.fixture
def slurm(monkeypatch, tmp_path):
    return Cluster(monkeypatch, tmp_path, 8)


def written(tmp_path, text):
    (tmp_path / "contract.yml").write_text(text)
    return contract.read(tmp_path / "contract.yml")


HOG = [{"pid": 77, "name": "yes", "cpus": 0.99}]
EVIDENT = {
    "4 GiB of its memory is offline": setting("offline_memory_mb", 4096),
    "it has 62 cores online, against 64": setting("numa", 1, "cores", 30),
    f"port {PORT} is down (polling), and is up on its like": setting(
        "ports", PORT, "trouble", "is down (polling)"
    ),
    "it has 1 working infiniband port, against 2": lambda health, when: health["ports"].pop(PORT),
    f"port {PORT} runs at 100 Gbit/s, against 200": setting("ports", PORT, "gbit_s", 100),
    "PCIe link is x8 at 16 GT/s, and can be x16 at 16 GT/s": setting("ports", PORT, "pcie", "width", 8),
    f"port {PORT} lost its link 3 times": rising("ports", PORT, "flaps", 1),
    "1 uncorrected memory error": setting("counts", "uncorrected", 1),
    "12 corrected memory errors under load": rising("counts", "corrected", 4),
    "throttled for heat 3 times": rising("counts", "throttles", 1),
    "/scratch is mounted, and doesn't answer": setting("stuck_mounts", ["/scratch"]),
    "its clock is -40 s": setting("clock_offset", -40),
    "another program, yes (process 77), took 0.99 CPUs at 6 of 6 checks": setting("processes", HOG),
    "NHC says: check_fs_free: /tmp": setting("nhc", {"passed": False, "said": "check_fs_free: /tmp"}),
}
BY_CONTRACT = {
    "its bios is 2.3, and the contract has 2.4": setting("provenance", "bios", "2.3"),
    "its microcode is 0x1,": setting("provenance", "microcode", "0x1"),
    "its kernel is 6.1,": setting("provenance", "kernel", "6.1"),
    "NUMA domain 1 has 110 GiB, and the contract has 125.8 GiB": setting("numa", 1, "memory_mb", 110 << 10),
    "the number of threads in NUMA domain 0 is 32, and the contract has 64": setting(
        "numa", 0, "threads", 32
    ),
    f"port {PORT}'s MTU is 2048, and the contract has 4096": setting("ports", PORT, "mtu", 2048),
    f"port {PORT}'s firmware is 20.28.1": setting("ports", PORT, "firmware", "20.28.1"),
    "/scratch is mounted ro, not rw": setting("mounts", "/scratch", "ro"),
    "/scratch is not mounted": lambda health, when: health["mounts"].pop("/scratch"),
}


def test_each_ailment_fails_its_own_node_and_says_what_it_is(monkeypatch, tmp_path):
    slurm, ailments = Cluster(monkeypatch, tmp_path, 32), EVIDENT | BY_CONTRACT
    slurm.plan(workloads=FEW[:1]).ailments = dict(zip(slurm.nodes, ailments.values(), strict=False))
    slurm.follow()
    assert list(slurm.not_passing()) == slurm.nodes[: len(EVIDENT)]
    drafted = written(tmp_path, draft(Campaign(slurm.run.directory), [], 0.05))
    alone, held = slurm.not_passing(), slurm.not_passing(contract=drafted)
    assert {node: word for node, (word, _) in held.items()} == dict.fromkeys(
        slurm.nodes[: len(ailments)], "fail"
    )
    for node, told in zip(slurm.nodes, ailments, strict=False):
        assert told in (alone if told in EVIDENT else held)[node][1]


def test_what_every_node_has_is_a_remark_and_what_needs_root_passes_nobody(slurm, tmp_path):
    def by_design(health, when):
        health["ports"][PORT]["pcie"]["speed"] = 8.0
        health["processes"] = [{"pid": 9, "name": "wekanode", "cpus": 1.0}]
        health["counts"]["corrected"] = 500  # Long ago.
        health["nhc"] = {"passed": False, "said": "check_dmi_data_match: no permission"}

    slurm.plan(workloads=FEW[:1]).ailments = dict.fromkeys(slurm.nodes, by_design)
    slurm.follow()
    assert {word for word, _ in slurm.not_passing().values()} == {"suspect"}
    waived = slurm.diagnosis(contract=written(tmp_path, "health: {nhc: false}"))
    ((kind, reasons),) = ((each.kind, len(each.reasons)) for each in waived.findings)
    assert (kind, reasons, waived.is_bad) == ("differs", 2, False)


def test_a_drafted_contract_passes_a_healthy_fleet_and_fails_one_that_is_slow_all_over(slurm, tmp_path, cli):
    slurm.plan()
    slurm.follow()
    (tmp_path / "drafted.yml").write_text(text := cli("contract", slurm.run.directory).stdout)
    assert re.search(r"- stream:triad >= 1[89]\d GB/s\n", text)
    assert re.search(r"- port-rdma:rdma_bandwidth@mlx5_0:1 >= 1\d\d Gb/s\n", text)
    assert not slurm.not_passing(contract=contract.read(tmp_path / "drafted.yml"))
    slow = Fleet(slurm.nodes, 1, dict.fromkeys(slurm.nodes, "node-hpl"))
    slurm.plan("slow", slow, contract=str(tmp_path / "drafted.yml"))
    slurm.follow()
    assert formats.tally(slurm.diagnosis()) == "Nodes: 8 fail."
    assert "in 4 of 4 repeats, with its 3 retests" in slurm.not_passing()["n001"][1]
    assert not slurm.not_passing(contract=contract.Contract())
    (slurm.run.directory / "contract.yml").write_text("limits: []")
    with pytest.raises(InputError, match="has changed since the campaign was planned"):
        slurm.diagnosis()


def test_a_sick_node_is_no_model(slurm):
    slurm.plan(workloads=FEW[:1]).ailments = {"n002": setting("offline_memory_mb", 1024)}
    slurm.follow()
    with pytest.raises(InputError, match="n002: its result is `fail`"):
        draft(Campaign(slurm.run.directory), ["n002"], 0.05)


def test_a_draft_from_under_one_switch_passes_a_fleet_of_several_and_retests_cross_them_too(
    monkeypatch, tmp_path
):
    few = Cluster(monkeypatch, tmp_path, 8)
    few.plan("few", workloads=FEW)
    few.follow()
    text = draft(Campaign(few.run.directory), [], 0.05)
    many = Cluster(monkeypatch, tmp_path, 128)
    many.plan("drafted", workloads=FEW)
    many.follow()
    assert not many.not_passing(contract=written(tmp_path, text))

    # Links under one switch have 21,600 MB/s, and those across switches 18,000.
    assert "# limits:\n# - all-pairs:bandwidth >= 20" in text
    written(tmp_path, "limits: [all-pairs:bandwidth >= 19000 MB/s]")
    many.plan("strict", workloads=["all-pairs"], contract=str(tmp_path / "contract.yml"))
    assert many.follow() == 2
    assert formats.tally(many.diagnosis()) == "Nodes: 128 fail."
    assert "none of 128 nodes meets all-pairs:bandwidth >= 19000 MB/s" in " ".join(many.diagnosis().cautions)


def test_each_kind_has_its_own_limits_and_a_node_of_no_kind_is_untested(slurm, tmp_path):
    slurm.plan(workloads=FEW)
    slurm.follow()
    kinds = """
        kinds:
          usual: {nodes: 'n[001-005]', limits: ['stream: triad >= 150']}
          fast:
            nodes: n[006-007]
            limits:
              - stream: triad >= 0.3 TB/s
    """
    found = {node: word for node, (word, _) in slurm.not_passing(contract=written(tmp_path, kinds)).items()}
    assert found == {"n006": "fail", "n007": "fail", "n008": "untested"}
    misspelt = slurm.diagnosis(contract=written(tmp_path, "limits: [traid >= 1]"))
    assert formats.tally(misspelt) == "Nodes: 8 untested."
    assert (
        "contract.yml:1: traid >= 1: no node has that metric; did you mean 'stream:triad'?"
        in misspelt.cautions[0]
    )


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("kinds: {a: {}, b: {cpu: x}}", r"yml:1: only one kind can be for all other nodes"),
        ("kinds:\n  a: {nodes: 'n[1-4]'}\n  b: {nodes: n4}", r"yml:3: n4 is of the kind a too"),
        ("limits:\n  - triad >= 1\n  - triad is 5", r"yml:3: 'triad is 5' is no limit"),
        ("repeats: most", r"yml:1: repeats: should be 'median', 'every' or 'best'"),
        ("kinds:\n  a:\n    ports: {ib0: {speed: 5}}", r"yml:3: unknown key 'speed'"),
        ("stream:triad >= 180", "give it as --limits"),
        ("limits: [stream:triad <= 180]", "higher is better for triad; write >="),
    ],
)
def test_a_faulty_contract_is_refused_when_planning(slurm, tmp_path, text, told):
    (tmp_path / "c.yml").write_text(text)
    with pytest.raises(InputError, match=told):
        slurm.plan(contract=str(tmp_path / "c.yml"))


@pytest.fixture
def mixed(slurm, tmp_path):
    slurm.states["n008"] = "IDLE+DRAIN:it's <b>bad</b>"
    written(tmp_path, "title: Rack <i>7</i>\nlimits: [stream:triad >= 190]")
    fleet = Fleet(slurm.nodes, slow={"n002": "stream"})
    run = slurm.plan(fleet=fleet, workloads=FEW, contract=str(tmp_path / "contract.yml"))
    run.slow_ports = {("n005", PORT): 0.5}
    slurm.follow()
    return slurm


def test_the_certificate_opens_with_the_count_and_its_checksum_can_be_checked(mixed, tmp_path):
    page = report.write(mixed.run.directory, tmp_path / "r.html").read_text()
    assert re.search(r"<main>\s*<header>\s*<h1>5 pass, 2 fail, 1 untested</h1>", page)
    assert not re.search("<b>bad|<i>7", page)
    text = html.unescape(page)
    digest = subprocess.check_output(RECORDS_COMMAND, shell=True, cwd=mixed.run.directory, text=True).split()[
        0
    ]
    assert digest in text
    assert "limits: [stream:triad >= 190]" in text
    assert re.search(
        r"(?s)misses the limit stream:triad >= 190.*Runs: 1\S+; 1\S+ 1\S+ Retests: 1\S+; 1\S+ 1", text
    )
    assert len(re.findall(r'<td class="worse">\N{MULTIPLICATION SIGN} 1[78]\d', text)) == 1
    assert all(f"<tr><td>{node}</td>" in page for node in mixed.nodes)
    masked = report.write(mixed.run.directory, tmp_path / "m.html", mask=True).read_text()
    assert not re.search(r"n00\d|n\[00", masked)
    assert "5 pass, 2 fail" in masked


def test_the_sheet_has_every_value_and_the_lines_to_drain_are_only_printed(mixed):
    diagnosis = mixed.diagnosis()
    rows = {row["node"]: row for row in csv.DictReader(io.StringIO(formats.as_csv(diagnosis)))}
    assert (rows["n001"]["result"], rows["n001"]["bios"], rows["n001"]["link flaps"]) == ("pass", "2.4", "0")
    assert 195 < float(rows["n001"]["stream triad, median in GB/s"]) < 205
    assert len(rows["n002"]["stream triad, each run"].split()) == 6
    assert [shlex.split(line)[2:] for line in formats.as_scontrol(diagnosis).splitlines()] == [
        ["NodeName=n002", "State=DRAIN", "Reason=shakedown: stream"],
        ["NodeName=n005", "State=DRAIN", f"Reason=shakedown: port-rdma {PORT}"],
    ]
    assert not any("update" in command for command in mixed.commands)
