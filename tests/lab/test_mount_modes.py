"""A mounted SIF and an unpacked image, whichever of them this machine's users would get."""

import re

import pytest
from bench.cluster import Deployment, checked, on_node, shell
from licences import assert_has_licences

from shakedown.core.factors import configure
from shakedown.core.run import launch

NODES = ("n1", "n2")
FUSE_MODES = {"sif": "666", "unpacked": "600"}


@pytest.fixture(params=["sif", pytest.param("unpacked", marks=pytest.mark.extended)])
def mode(lab, request):
    """Each node has a /dev/fuse of its own, so the host's stays as it is."""
    if on_node("test", "-c", "/dev/fuse", node="n1").returncode:
        if request.param == "sif":
            pytest.skip("this machine has no FUSE")
        yield request.param
        return
    usual = shell("stat", "--format=%a", "/dev/fuse", node="n1").strip()
    for node in NODES:
        shell("chmod", FUSE_MODES[request.param], "/dev/fuse", node=node, user="root")
    yield request.param
    for node in NODES:
        shell("chmod", usual, "/dev/fuse", node=node, user="root")


def test_the_trial_finds_the_mode_and_a_records_command_needs_nothing_else(mode):
    deployment = Deployment(f"{mode} site")
    deployment.wipe()
    checked(deployment.play("probe", "image"))
    assert deployment.site["container"]["mode"] == mode
    assert_has_licences(deployment.site)
    study = {
        "name": mode,
        "workloads": "cg",
        "size": "smoke",
        "factors": {"interconnect": "10gbe"},
        "repeats": 1,
    }
    campaign = deployment.run(study)
    (run,) = campaign.runs
    assert (run["status"], run["provenance"]["mount"]) == ("ok", mode), run["reason"]
    assert (".sif' env " in run["command"]) == (mode == "sif")
    pasted = shell("salloc", "--nodes=2", "--exclusive", "--mem=0", "sh", "-c", run["command"])
    assert '"passed":true' in pasted.replace(" ", "")

    config = configure(campaign.plan(), "cg", run["factors"])
    warm_up = launch.warm_up_command(config, str(campaign.directory), {})
    warm_up.insert(warm_up.index("-c"), "-x")
    traced = on_node("srun", "--nodes=1", "sh", "-c", launch.shell_line(config, warm_up)).stderr
    read = re.findall(r"cat -- (.*)", traced)
    assert "/opt/shakedown/bin/cg" in traced and any("libmpi" in each for each in read), traced
