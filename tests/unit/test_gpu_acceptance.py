"""The study `gpu-acceptance` on imaginary fleets: the verdict names the GPU."""

import json
import re
from xml.etree import ElementTree

import pytest
import yaml
from pretend_slurm import Cluster
from sites import gpu_changes

from shakedown.core.campaign import Campaign
from shakedown.outliers import contract, formats, heatmap
from shakedown.outliers.draft import draft


@pytest.fixture
def accept(monkeypatch, tmp_path):
    def run(count, shipped="gpu-acceptance", **faults):
        cluster = Cluster(monkeypatch, tmp_path, count, **gpu_changes(slurm={"nodes": count}))
        vars(cluster.plan(shipped=shipped)).update(faults)
        cluster.follow()
        return cluster

    return run


def spoil(number, when=("before", "after"), **changes):
    def ailment(health, now):
        if now in when:
            health["gpus"][number] |= changes

    return ailment


def lose(number):
    return lambda health, _: health["gpus"].pop(number)


def test_one_gpu_in_4096_that_is_a_tenth_slow_is_named_and_no_other(accept, cli):
    directory = accept(512, slow_gpus={("n317", 5): 0.9}).run.directory
    (found,) = json.loads(cli("outliers", directory, "--format", "json", expect=1).stdout)
    named = [reason for reason in found["reasons"] if "gpu" in reason]
    assert (found["node"], {(each["workload"], each["gpu"]) for each in named}) == (
        "n317",
        {("dcgm-gemm", "5"), ("gpu-copy", "5")},
    )
    assert all(each["slow_retests"] == 3 and 0.07 < each["slower_by"] < 0.13 for each in named)
    cli("report", directory, "--out", directory / "c.html")
    page = (directory / "c.html").read_text()
    assert "GPU 5 is at 0000:9a:00.0, with serial number S9a" in page
    assert re.findall(r">dcgm-gemm gemm \(GPU (\d)\)</t[dh]>", page)[:8] == list("01234567")


def test_the_heat_map_heads_its_columns_whole_and_in_order_and_no_count_is_a_speed(accept):
    diagnosis = accept(8, slow_gpus={("n003", 5): 0.8, ("n004", 1): 0.7}).diagnosis()
    assert formats.as_hostlist(diagnosis) == "n[003-004]"
    assert not any("tests_passed" in reason.text for each in diagnosis.findings for reason in each.reasons)
    picture = ElementTree.fromstring(heatmap.as_svg(diagnosis))
    words = [each.text for each in picture.findall("{*}text")]
    assert not [word for word in words if word and "\N{HORIZONTAL ELLIPSIS}" in word]
    tips = [box[0].text for box in picture.findall("{*}rect") if len(box)]
    shown = [tip.removeprefix("n004: ") for tip in tips if re.match("n004: (?!fail)", tip)]
    assert shown == sorted(shown) and {"dcgm-gemm gemm (GPU 1)", "dcgm-gemm gemm (GPU 5)"} <= set(shown)


def test_on_a_single_node_a_gpus_peers_are_the_others_beside_it(accept):
    diagnosis = accept(1, slow_gpus={("n001", 2): 0.8}).diagnosis()
    assert formats.as_scontrol(diagnosis).endswith("NodeName=n001 State=DRAIN 'Reason=shakedown: GPU 2'")


def test_a_slow_way_between_a_port_and_its_gpu_names_both(accept):
    word, said = accept(8, slow_ports={("n004", "mlx5_6:1"): 0.5}).not_passing().pop("n004")
    assert word == "fail" and "(port mlx5_6:1)" in said and "GPU 6 is at 0000:b4:00.0" in said


def test_each_sign_of_ill_health_names_its_gpu_with_no_contract(accept):
    def lose_all(health, _):
        health |= {"gpus": [], "gpu_complaint": "nvidia-smi says: Unknown Error"}
        del health["provenance"]["gpus"]

    def lose_one_and_narrow_a_later_one(health, when):
        spoil(6, pcie_width=8)(health, when)
        lose(1)(health, when)

    cases = {
        "n001": (
            lose(3),
            "7 working GPUs, and Slurm counts 8 | GPU 3 is missing: its like have one at 0000:66:00.0",
        ),
        "n002": (lose_all, "it has 0 working GPUs, and Slurm counts 8; nvidia-smi says: Unknown Error"),
        "n003": (
            lose_one_and_narrow_a_later_one,
            "GPU 6's PCIe width is 8, against 16 on its like. GPU 6 is at 0000:b4",
        ),
        "n004": (spoil(0, nvlinks=17), "GPU 0's number of NVLinks is 17, against 18"),
        "n005": (spoil(7, counts={"uncorrected": 1}), "GPU 7 has had 1 uncorrected memory error"),
        "n006": (
            spoil(2, ["after"], counts={"corrected": 11}),
            "GPU 2 had 33 corrected memory errors under load",
        ),
        "n007": (spoil(4, ["after"], counts={"throttles": 1}), "GPU 4 was throttled for heat"),
        "n008": (spoil(5, ["after"], trouble="needs a reset"), "GPU 5 needs a reset"),
    }
    old_errors = {"n009": spoil(1, counts={"corrected": 500})}
    found = accept(16, ailments={node: case[0] for node, case in cases.items()} | old_errors).not_passing()
    assert found.keys() == cases.keys()
    for node, (_, said) in cases.items():
        assert found[node][0] == "fail" and said in found[node][1], found[node]


def test_the_plain_acceptance_fails_a_node_whose_gpu_is_dead(accept):
    assert formats.as_hostlist(accept(8, "acceptance", ailments={"n005": lose(0)}).diagnosis()) == "n005"


def test_a_drafted_contract_passes_its_own_nodes_and_an_edited_one_names_the_gpus(accept, tmp_path):
    cluster = accept(4, ailments={"n002": spoil(3, firmware="95.00")})
    terms, path = (
        yaml.safe_load(draft(Campaign(cluster.run.directory), ["n001"], 0.1)),
        tmp_path / "contract.yml",
    )
    kind = terms["kinds"]["like n001"]
    assert kind["gpus"].items() >= {"count": 8, "memory_gib": 80, "pcie_width": 16, "nvlinks": 18}.items()
    kind["gpus"]["model"] = kind["gpus"]["model"].replace(" ", "\N{NO-BREAK SPACE}")
    path.write_text(json.dumps(terms))
    ((node, (_, said)),) = cluster.not_passing(contract=contract.read(path)).items()
    assert node == "n002" and said.startswith("GPU 3's firmware is 95.00, and the contract has 96.00")
    kind["limits"] = ["gpu-copy:copy_bandwidth@gpu=6 >= 200 GB/s"]
    path.write_text(json.dumps(terms))
    assert cluster.not_passing(contract=contract.read(path))["n004"][1].startswith(
        "gpu-copy copy_bandwidth (GPU 6)"
    )
