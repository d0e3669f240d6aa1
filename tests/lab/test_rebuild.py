"""A program of one's own, changed and deployed again. Each change builds an image, so this is `extended`."""

from pathlib import Path

import pytest
from bench import own_workload
from bench.cluster import Deployment, checked, measurement

from shakedown.lab import layout

pytestmark = pytest.mark.extended


def study(name, own, **factors):
    factors = {"interconnect": "10gbe", "nodes": 2, **factors}
    return {"name": name, "workloads": [str(own)], "factors": factors, "repeats": 1}


def editions(campaign):
    return [measurement(run, "edition")["value"] for run in campaign.runs]


def whole_images():
    return {path: path.stat().st_mtime_ns for path in layout.HOME.glob("images/*/shakedown.sif")}


def test_a_run_records_the_program_that_it_was_planned_for(lab, tmp_path, cli):
    own = own_workload.write(tmp_path, "1")
    image = {"bundles": ["hpcc"], "workloads": [str(own)], "compression": "zstd"}
    deployment = Deployment("rebuilt site", shakedown_image=image)
    deployment.wipe()
    checked(deployment.play("probe", "image"))
    before, cached = deployment.plan(study("before", own)), whole_images()
    (first,) = deployment.site["images"].values()

    own_workload.write(tmp_path, "2")
    with pytest.raises(RuntimeError, match=r"not built with this version[^$]*shakedown_image\.workloads"):
        deployment.plan(study("stale", own))
    checked(deployment.play("image"))
    (unused,) = deployment.site["images"].values()
    assert "changed=0" in checked(deployment.play("image"))

    own_workload.write(tmp_path, "2 +")
    failed = deployment.play("image")
    assert failed.returncode and "mine.c:12" in failed.stdout and "Correct the workload" in failed.stdout
    assert list(deployment.site["images"].values()) == [unused]

    # The length of zlib's "stream end", so the package must be there to build with and to run with.
    calling = "({ const char *zError(int); (int) __builtin_strlen(zError(1)); })"
    own_workload.write(tmp_path, calling, ["zlib1g-dev"], "-lz")
    checked(deployment.play("image"))
    (last,) = deployment.site["images"].values()
    assert "zlib1g-dev\t" in Path(last["unpacked"], "opt/shakedown/packages.tsv").read_text()
    assert whole_images() == cached
    assert last["bundles"][0] == "hpcc" and last["bundles"] != first["bundles"]

    cli("prune", "--site", deployment.directory / "site.json", "--delete")
    assert [Path(each["path"]).exists() for each in (first, unused, last)] == [True, False, True]

    after = deployment.run(study("after", own, runtime=["apptainer", "native"]))
    assert editions(after) == [10, 10]
    assert {run["provenance"]["image"] for run in after.runs} == {last["sha256"][:16]}
    deployment.submit(before)
    (run,) = (earlier := deployment.finish(before)).runs
    assert editions(earlier) == [1] and run["provenance"]["image"] == first["sha256"][:16]
