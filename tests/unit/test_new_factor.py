"""The factor of docs/extending.md, added to a copy of the package as that page says, from plan to report."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from local_cluster import deployed_site, start_task

from shakedown.core.campaign import Campaign
from shakedown.paths import ROOT

PAGE = (ROOT / "docs/extending.md").read_text()
MODULE = re.search(r"## Add a factor.*?```python\n(.*?)```", PAGE, re.DOTALL)[1]
LINE = re.search(r"^\+(.*Factor.*\n)", PAGE, re.MULTILINE)[1]
WORKLOAD = {
    "name": "files",
    "command": [
        "sh",
        "-c",
        'echo "wrote to $TMPDIR"; [ "$TMPDIR" = /dev/shm ] && echo took 1 || echo took 2',
    ],
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}},
    "mpi": False,
    "runs_in": "host",
    "ranks": {"per_node": 1},
}


class Extended:
    """A copy of the package with the module and its line, and a study of the new factor."""

    def __init__(self, directory, module):
        self.directory, jobs = directory, directory / "source/jobs"
        shutil.copytree(ROOT / "jobs", jobs)
        (jobs / "shakedown/core/factors/scratch.py").write_text(module)
        table = jobs / "shakedown/core/factors/__init__.py"
        text = table.read_text().replace(
            "\nfrom shakedown", "\nfrom shakedown.core.factors import scratch\nfrom shakedown", 1
        )
        table.write_text(text.replace("Factor(),\n)\n", f"Factor(),\n{LINE})\n"))
        (directory / "site.json").write_text(deployed_site(directory).model_dump_json())
        (directory / "files.yml").write_text(json.dumps(WORKLOAD))

    def shakedown(self, *arguments):
        env = os.environ | {"PYTHONPATH": str(self.directory / "source/jobs")}
        command = [sys.executable, "-m", "shakedown", *arguments]
        return subprocess.run(
            command, cwd=self.directory, env=env, capture_output=True, text=True, check=False
        )

    def plan(self, levels, repeats):
        study = f"name: s\nworkloads: files.yml\nfactors: {{Scratch: {levels}}}\nrepeats: {repeats}\n"
        (self.directory / "study.yml").write_text(study)
        return self.shakedown("plan", "study.yml", "--site", "site.json", "--out", "campaign")

    def run(self):
        path = self.directory / "campaign"
        for array in Campaign(path).header["arrays"]:
            for task in range(array["blocks"]):
                start_task(path / array["file"], job=array["first"] + task, task=task).wait(60)
        return Campaign(path)


def test_one_module_and_one_line_take_a_factor_from_plan_to_report(tmp_path):
    if subprocess.check_output(["stat", "-f", "-c%T", "/var/tmp"], text=True).strip() == "tmpfs":
        pytest.skip("/var/tmp is no disk here")
    extended = Extended(tmp_path, MODULE)
    assert (
        "study.yml:3: unknown scratch 'memry'; did you mean 'memory'?" in extended.plan("[memry]", 3).stderr
    )
    assert "Levels of scratch need jobs of their own" in extended.plan("[disk, Memory]", 3).stdout
    scripts = sorted((tmp_path / "campaign").glob("*.sbatch"))
    assert ["#SBATCH --tmp=10G" in script.read_text() for script in scripts] == [False, True]

    campaign = extended.run()
    assert len(campaign.runs) == 6
    for run in campaign.runs:
        directory = {"disk": "/var/tmp", "memory": "/dev/shm"}[run["factors"]["scratch"]]
        assert f"wrote to {directory}\n" in campaign.output(run)
        assert (run["status"], run["proof"][-1]["claim"], run["proof"][-1]["verdict"]) == (
            "ok",
            "scratch",
            "proved",
        )

    (found,) = json.loads(extended.shakedown("compare", "campaign", "--format", "json").stdout)
    assert (found["level"], found["ratio"]) == ("memory", pytest.approx(2))
    assert extended.shakedown("report", "campaign", "--out", "report.html").returncode == 0
    page = (tmp_path / "report.html").read_text()
    assert "scratch=memory" in page


def test_the_new_factors_proof_catches_a_level_that_did_not_hold(tmp_path):
    extended = Extended(tmp_path, MODULE.replace('"/var/tmp"', '"/dev/shm"'))
    extended.plan("[disk]", 1)
    (run,) = extended.run().runs
    assert (run["status"], run["reason"]) == ("invalid", "/dev/shm is on tmpfs")
