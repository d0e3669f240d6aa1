"""What the shell, the file systems and the container runtime at other sites do to a job."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from evidence import nodes
from sites import configuration, site

from shakedown.core import slurm
from shakedown.core.run.assessment import Ending
from shakedown.image import apptainer
from shakedown.node.probe import trial
from shakedown.node.probe.libraries import Closure, mounts
from shakedown.node.runner import run

# Apptainer 1.3's words, as its users have reported them.
CLEAN_UP = "ERROR:   container cleanup failed: no instance found with name sharens_instance_66322\n"
TIME = {"unit": "s", "better": "lower", "pattern": r"took (\d)", "source": "", "at": {}}


def test_a_step_loses_the_logins_bus_and_keeps_slurms_own_settings():
    kept = {"SLURM_CONF_SERVER": "ctl", "SLURM_PMIX_DIRECT_CONN": "false", "SLURM_PMI_KVS_NO_DUP_KEYS": "1"}
    lost = {"DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/user/7/bus", "XDG_RUNTIME_DIR": "/run/user/7"}
    assert slurm.step_environment(kept | lost | {"SLURM_PMIX_MAPPING_SERV": "x"}) == kept | {
        "SLURM_EXPORT_ENV": "ALL"
    }


def test_slurms_commands_get_no_variable_that_filters_or_overrules(monkeypatch):
    kept = {"SLURM_CONF_SERVER", "SLURM_PMIX_TIMEOUT", "SBATCH_QOS"}
    lost = {
        "SQUEUE_PARTITION",
        "SCANCEL_STATE",
        "SBATCH_JOB_NAME",
        "SBATCH_ACCOUNT",
        "SLURM_CLUSTERS",
        "SLURM_NTASKS",
    }
    for name in kept | lost:
        monkeypatch.setenv(name, "x")
    assert slurm.submit_environment({"account": "physics"}).keys() & (kept | lost) == kept


def test_every_library_directory_of_a_module_is_bound_though_nothing_links_to_it(tmp_path):
    searched = [tmp_path / "hpcx/hcoll/lib", tmp_path / "hpcx/sharp/lib"]
    for path in searched:
        path.mkdir(parents=True)
    binds, _, _ = mounts(Closure(), [], [*searched, tmp_path / "absent/lib", Path("/usr/lib64")])
    assert [bind.partition(":")[0] for bind in binds] == [str(path.parent) for path in searched]


@pytest.mark.parametrize(
    ("kind", "stays"), [("xfs", True), ("nfs", False), ("lustre", False), ("gpfs", False)]
)
def test_a_build_unpacks_where_the_user_says_or_on_a_local_disk(tmp_path, monkeypatch, kind, stays):
    def stat(command, **_):
        return subprocess.CompletedProcess(command, 0, kind if "cache" in command[-1] else "xfs")

    monkeypatch.setattr(subprocess, "run", stat)
    monkeypatch.setattr(apptainer, "_BUILD_BYTES", 1)
    (cache := tmp_path / "cache").mkdir()
    found = apptainer.scratch_directory(cache, {"TMPDIR": str(tmp_path)})
    assert found == str(cache / "tmp" if stays else tmp_path)
    assert apptainer.scratch_directory(cache, {"APPTAINER_TMPDIR": "/mine"}) == "/mine"


@pytest.mark.parametrize(
    ("output", "finished", "status"),
    [
        ("took 1\n" + CLEAN_UP, True, "ok"),
        ("took 1\n" + CLEAN_UP, False, "failed"),
        (CLEAN_UP, True, "failed"),
        ("took 1\nSegmentation fault\n" + CLEAN_UP, True, "failed"),
        ("took 1\n", True, "failed"),
    ],
)
def test_a_whole_run_is_kept_and_flagged_when_only_apptainers_clean_up_fails(output, finished, status):
    config, found = configuration(ranks_per_node=2), nodes(["0", "1"])
    config.workload |= {"parser": "", "metrics": {"time": TIME}}
    for node in found.values():
        for rank in node["ranks"]:
            rank["finished"] = finished
    record, _ = run._assess(config, Ending(148, False, 1, output), found, {})
    assert (record["status"], "clean-up-failed" in record["flags"]) == (status, status == "ok")


def test_the_trial_says_why_it_drops_sharens(monkeypatch):
    plan = {"site": site().as_dict()}
    monkeypatch.setattr(trial, "_attempt", lambda *_: "it ended with exit status 255")
    trial._settle_sharing(plan, SimpleNamespace(hosts=["a", "b"]))
    assert not plan["site"]["container"]["shares_namespace"]
    assert "--sharens is not used, since a run with it failed: it ended with" in plan["site"]["notes"][-1]


@pytest.mark.parametrize(
    ("faults", "btl", "note"),
    [
        ([""], None, ""),
        (["exit status 1 [BTL OFI will now abort.]", ""], "^ofi", "runs without its `ofi` BTL"),
        (["exit status 1 [BTL OFI will now abort.]", "a hang"], None, "fails on full nodes"),
    ],
)
def test_the_trial_keeps_auto_from_a_transport_that_aborts_and_says_so(monkeypatch, faults, btl, note):
    plan, answers = {"site": site(notes=[]).as_dict()}, iter(faults)
    monkeypatch.setattr(trial, "_attempt", lambda *_: next(answers))
    trial._settle_auto(plan, None, "openmpi")
    assert plan["site"]["mpi"]["openmpi"]["launch_env"].get("OMPI_MCA_btl") == btl
    assert [note in each for each in plan["site"]["notes"]] == [True] * bool(note)
