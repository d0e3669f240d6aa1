"""Each fault that `shakedown doctor` explains, with its fix."""

import os

import pytest
import sites

from shakedown.deploy import doctor

HEALTHY_SLURM = {"TaskPlugin": "task/cgroup,task/affinity", "PropagateResourceLimits": "ALL"}


def findings(**changes):
    """What the changes add to the findings of the example site."""
    usual = list(doctor.examine_site(sites.site()))
    return [finding for finding in doctor.examine_site(sites.site(**changes)) if finding not in usual]


def port(**fields):
    return {"devices": [{"name": "mlx5_0:1", "kind": "infiniband", **fields}]}


def ucx(*transports):
    return {"mpi": {"openmpi": {"ucx_transports": list(transports)}}}


def test_a_healthy_site_with_a_setuid_runtime_has_no_finding():
    assert not list(doctor.examine_site(sites.site(container={"user_namespace": False})))
    assert not list(doctor.examine_slurm(HEALTHY_SLURM, None, has_rdma=True))
    assert not list(doctor.examine_shell({"SBATCH_ACCOUNT": "a", "APPTAINER_CLEANENV": "0", "FIX": "1"}))


DOCKER = {"name": "docker0", "kind": "ethernet", "trouble": "has the address 172.17.0.1 on several nodes"}
FAULTS = {
    "docker0 on every node": ({"devices": [DOCKER]}, "note", "172.17.0.1", "name the device"),
    "low memlock": ({"node": {"memlock_kb": 64}}, "problem", "only 64 kB", "LimitMEMLOCK"),
    "low memlock on EFA": (port(kind="efa") | {"node": {"memlock_kb": 64}}, "problem", "64 kB", "ulimit -l"),
    "UCX without verbs": (ucx("posix", "tcp"), "problem", "doesn't see mlx5_0:1", "built with verbs"),
    "UCX without mlx5": (ucx("rc_verbs", "tcp"), "note", "accelerated", "built on a compute node"),
    "no routable GID": (port(kind="roce"), "note", "no RoCE v2 IPv4 GID", "gid_index"),
    "software RoCE": (port(kind="roce", under=["eth0"], gid_index=1), "note", "in software", "another port"),
    "a port down": (port(trouble="is down (polling)"), "note", "mlx5_0:1 is down", "cable"),
    "a port on some nodes": (port(trouble="is not on every node"), "note", "every node", "constraint"),
    "iWARP": (port(kind="roce", trouble="speaks iWARP, not RoCE"), "note", "iWARP", "none is needed"),
    "a namespace a rank": (
        {"container": {"shares_namespace": False}},
        "note",
        "copied twice",
        "Apptainer 1.3",
    ),
    "singletons": (
        {"mpi": {"openmpi": {"rejected": {"pmi2": "a world of one"}}}},
        *("note", "by pmi2: a world of one", "starts by pmix"),
    ),
    "shared nodes": ({"slurm": {"exclusive": False}}, "note", "share their nodes", "--exclusive"),
    "a profile": ({"privileged": {"profiles": {"quiet": "no cpufreq"}}}, "note", "no cpufreq", "the profile"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_site_is_explained_once_with_its_fix(fault):
    changes, severity, what, fix = FAULTS[fault]
    (finding,) = findings(**changes)
    assert finding.severity == severity and what in finding.what and fix in finding.fix


def test_squashfuse_is_noted_only_where_it_serves_the_image():
    def noted(**container):
        return any("squashfuse" in each.what for each in doctor.examine_site(sites.site(container=container)))

    assert (noted(mode="sif"), noted(mode="unpacked")) == (True, False)


def test_low_memlock_is_no_fault_without_rdma():
    assert not findings(devices=[{"name": "eno1", "kind": "ethernet"}], node={"memlock_kb": 64})
    assert not list(doctor.examine_slurm(HEALTHY_SLURM, 64, has_rdma=False))


@pytest.mark.parametrize(
    ("name", "severity"),
    [
        ("APPTAINER_CLEANENV", "problem"),
        ("SINGULARITY_CONTAINALL", "problem"),
        ("SBATCH_PARTITION", "note"),
        ("UCX_TLS", "note"),
        ("PMIX_MCA_psec", "note"),
    ],
)
def test_a_variable_that_would_change_the_runs(name, severity):
    assert [(f.severity, f.fix) for f in doctor.examine_shell({name: "1"})] == [(severity, f"unset {name}")]


@pytest.mark.parametrize(
    ("key", "value", "inherited"),
    [
        ("", "ALL", True),
        ("", "STACK,MEMLOCK", True),
        ("", "NONE", False),
        ("Except", "MEMLOCK", False),
        ("Except", "ALL", False),
        ("Except", "CORE", True),
    ],
)
def test_the_shells_memlock_matters_only_if_slurm_copies_it(key, value, inherited):
    config = {"TaskPlugin": "task/affinity", f"PropagateResourceLimits{key}": value}
    found = [(f.severity, "64 kB" in f.what) for f in doctor.examine_slurm(config, 64, has_rdma=True)]
    assert found == [("problem", True)] * inherited


def test_slurm_without_arrays_or_binding():
    found = doctor.examine_slurm({"MaxArraySize": "0", "TaskPlugin": "task/cgroup"}, None, has_rdma=False)
    assert [(each.severity, each.fix) for each in found] == [
        ("problem", "have MaxArraySize raised"),
        ("note", "add task/affinity to TaskPlugin"),
    ]


def test_the_command_exits_1_only_for_a_problem(cli, tmp_path):
    env = {"PATH": str(tmp_path), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    assert "0 problems" in cli("doctor", "--site", sites.EXAMPLE, env=env).stdout
    (tmp_path / "scontrol").write_text("#!/bin/sh\necho 'Unable to contact slurm controller' >&2; exit 1\n")
    (tmp_path / "scontrol").chmod(0o755)
    told = cli("doctor", "--site", sites.EXAMPLE, env=env, expect=1).stdout
    assert told.startswith("problem: scontrol got no answer (Unable to contact") and "slurmctld is up" in told
