"""A cluster with several partitions, node features and a reservation: every job asks for what the inventory says."""

import pytest
from bench.cluster import Deployment, checked, shell

from shakedown.core import slurm
from shakedown.lab import layout

pytestmark = pytest.mark.extended

OPTIONS = {"account": "physics", "qos": "normal", "reservation": "mine", "constraint": "new|newer"}


def scontrol(words):
    return shell("scontrol", *words.split(), user="root")


@pytest.fixture
def divided(lab):
    """Both nodes are in the second partition and meet the constraint, and only n2 is reserved."""
    try:
        scontrol("create PartitionName=second Nodes=n1,n2 MaxTime=30 State=UP")
        scontrol("update NodeName=n1 AvailableFeatures=new ActiveFeatures=new")
        scontrol("update NodeName=n2 AvailableFeatures=newer ActiveFeatures=newer")
        scontrol(
            f"create Reservation=mine Nodes=n2 Users={layout.USER} StartTime=now Duration=120 Flags=IGNORE_JOBS"
        )
        yield
    finally:
        shell("sh", "-c", 'scancel --me; while [ -n "$(squeue --me --noheader)" ]; do sleep 0.5; done')
        scontrol("delete Reservation=mine")
        scontrol("delete PartitionName=second")
        scontrol("update NodeName=n1,n2 ActiveFeatures= AvailableFeatures=")


def test_the_probe_the_trial_and_the_study_all_keep_to_them(divided):
    deployment = Deployment("options", shakedown_partition="second", shakedown_slurm_options=OPTIONS)
    deployment.wipe()
    misspelt = deployment.play("probe", shakedown_slurm_options=OPTIONS | {"reservation": "mien"})
    assert "no reservation 'mien'; did you mean 'mine'" in misspelt.stdout
    checked(deployment.play("probe", "image"))
    assert (deployment.site["slurm"]["nodes"], deployment.site["slurm"]["max_minutes"]) == (1, 30)

    study = {"name": "kept", "workloads": ["cg"], "size": "smoke", "factors": {"nodes": [1, 2]}, "repeats": 1}
    campaign = deployment.run(study)
    assert [(run["status"], run["hosts"]) for run in campaign.runs] == [("ok", ["n2"])]
    jobs = [
        job for job in slurm.parse_entities(scontrol("show jobs"), "JobId") if "/options" in job["WorkDir"]
    ]
    assert {job["JobName"] for job in jobs} > {"shakedown-probe", "shakedown-trial"}
    asked = {
        tuple(job.get(key) for key in ("Partition", "Account", "Reservation", "Features")) for job in jobs
    }
    assert asked == {("second", "physics", "mine", "new|newer")}
    # The lab has no accounting, so its Slurm takes a QOS and forgets it.
    assert all(
        "--qos=normal" in script.read_text()
        for script in (deployment.directory / "campaigns/kept").glob("*.sbatch")
    )
