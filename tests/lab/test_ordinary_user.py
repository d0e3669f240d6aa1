"""A user with no root and no SSH to the nodes installs the wheel on the login node, and gets to a result."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from bench.cluster import shell

from shakedown.lab import layout
from shakedown.paths import ROOT

pytestmark = pytest.mark.extended

HOME = layout.SHARED / "home"


def test_from_a_wheel_to_a_verdict_and_back_to_nothing(deployed):
    installed, project = HOME / "installed", HOME / "my bench"
    for directory in (installed, project):
        shutil.rmtree(directory, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", installed, ROOT], check=True)
    for_the_head = ["--python-version=3.11", "--only-binary=:all:", "--no-compile", "--target", installed]
    subprocess.run([*pip, "install", *for_the_head, *installed.glob("*.whl")], check=True)

    def as_user(module, *arguments):
        path = f"PATH={layout.APPTAINER}/bin:/usr/bin:/bin"
        return shell(
            "env", f"PYTHONPATH={installed}", path, "LANG=C.UTF-8", "python3", "-m", module, *arguments
        )

    assert "hpc.shakedown.site" in as_user("shakedown", "init", project)
    # The lab has no container registry to build from, so the image is supplied.
    (image,) = deployed.site["images"].values()
    settings = {
        "shakedown_mpi": {"default": {"image": image["path"]}},
        "shakedown_studies": [{"study": "first.yml", "size": "smoke", "repeats": 2}],
    }
    play = ["ansible", "playbook", "-i", project / "hosts.yml", "-e", json.dumps(settings)]
    (script,) = re.findall(r"sbatch '(.*\.sbatch)'", as_user(*play, "hpc.shakedown.site"))
    assert "0 problem(s)" in as_user("shakedown", "doctor", "--site", project / "shared/site.json")
    shell("sbatch", script)
    campaign = os.path.dirname(script)
    assert "8 ok" in as_user("shakedown", "status", "--watch", "--interval", "1", campaign)
    assert {
        each["level"] for each in json.loads(as_user("shakedown", "compare", campaign, "--format", "json"))
    } == {"auto"}
    assert "changed=0" in as_user(*play, "--check", "hpc.shakedown.site")

    as_user(*play, "hpc.shakedown.remove")
    assert os.listdir(project / "shared") == ["campaigns"]
    as_user("shakedown", "report", campaign)
