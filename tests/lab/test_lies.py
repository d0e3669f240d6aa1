"""Runs that are made to lie, crash or hang."""

import pytest
from bench.cluster import shell


def wrapped(name, *wrapper):
    """A short ping-pong, started through `wrapper`."""
    command = [*wrapper, "pingpong", "--seconds", "0.3"]
    return {"name": name, "command": command, "parser": "shakedown", "ranks": {"per_node": 1}}


def script(name, text):
    metrics = {"time": {"unit": "s", "better": "lower", "pattern": r"took (\S+)"}}
    return {"name": name, "command": ["sh", "-c", text], "metrics": metrics, "mpi": False}


WORKLOADS = [
    wrapped("honest"),
    # As `apptainer exec --cleanenv` does, for a program that is content to be alone.
    {
        **wrapped("alone"),
        "command": ["bash", "-c", "unset ${{!PMI@}} ${{!SLURM@}}; exec cg --cells 16x16x16"],
    },
    wrapped("detour", "env", "UCX_NET_DEVICES=eth3"),
    wrapped(
        "quiet-detour", "env", "UCX_NET_DEVICES=eth3", "UCX_LOG_LEVEL=error", "SHAKEDOWN_WITNESS=/nowhere"
    ),
    wrapped(
        "without-ucx", "env", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=eth1"
    ),
    wrapped("unwitnessed", "env", "--unset=LD_PRELOAD"),
    wrapped("interleaved", "env", "SHAKEDOWN_MEMORY=interleave"),
    script("crash", "echo last words; kill -SEGV $$"),
    script("hang", "echo waiting for ever; trap '' TERM; sleep 987"),
    script("mute", "echo no figure here"),
    script("missing", "exec env no-such-program"),
]


@pytest.fixture(scope="module")
def campaign(deployed):
    files = {f"{each['name']}.yml": each for each in WORKLOADS}
    study = {
        "name": "lies",
        "workloads": list(files),
        "factors": {"interconnect": "1gbe"},
        "repeats": 1,
        "timeout": 15,
    }
    return deployed.run(study, files)


@pytest.fixture(scope="module")
def runs(campaign):
    return {run["workload"]: run for run in campaign.runs}


def test_each_fault_costs_only_its_own_run(campaign, runs):
    assert len(runs) == len(WORKLOADS)
    assert runs["honest"]["status"] == "ok", runs["honest"]["reason"]
    assert [attempt.end["outcome"] for attempt in campaign.attempts] == ["complete"]


@pytest.mark.parametrize(
    ("workload", "status", "cause"),
    [
        ("alone", "invalid", "each of the 2 ranks started as a world of one"),
        ("detour", "invalid", "UCX reports tcp over eth3, not tcp over eth1"),
        ("quiet-detour", "invalid", "went by another network, not by eth1: counters show eth3"),
        ("without-ucx", "invalid", "by ob1, not by ucx"),
        ("interleaved", "invalid", "the memory policy was interleave, not none"),
        ("crash", "failed", "Segmentation fault"),
        ("hang", "timeout", "still running after 15 s"),
        ("mute", "failed", "its output lacks time"),
        ("missing", "failed", "the program was not found"),
    ],
)
def test_the_record_names_the_cause(runs, workload, status, cause):
    assert runs[workload]["status"] == status
    assert cause in runs[workload]["reason"]


def test_a_lie_has_a_passed_check_and_figures_that_are_never_exported_as_ok(campaign, runs, cli):
    assert "PASSED" in campaign.output(runs["alone"])
    assert runs["detour"]["measurements"]
    rows = cli("export", campaign.directory, "--format", "csv").stdout.splitlines()
    assert all(",invalid" in row for row in rows if row.startswith("detour,"))
    assert any(row.startswith("detour,") for row in rows)


def test_the_output_of_a_crash_and_a_hang_is_kept(campaign, runs):
    assert "last words" in campaign.output(runs["crash"])
    assert "waiting for ever" in campaign.output(runs["hang"])


def test_a_hung_rank_does_not_outlive_its_run(campaign):
    assert all("sleep 987" not in shell("ps", "-eo", "args", node=node) for node in ("n1", "n2"))


def test_what_cannot_be_seen_is_unknown_and_still_counts(runs):
    verdicts = {claim["claim"]: claim["verdict"] for claim in runs["unwitnessed"]["proof"]}
    assert runs["unwitnessed"]["status"] == "ok"
    assert (verdicts["binding"], verdicts["hosts"], verdicts["interconnect"]) == (
        "unknown",
        "unknown",
        "proved",
    )


def test_a_cleaned_environment_makes_worlds_of_one(deployed):
    campaign = deployed.plan({"name": "cleanenv", "workloads": "cg", "size": "smoke", "repeats": 1})
    deployed.submit(campaign, "--export=ALL,APPTAINER_CLEANENV=1")
    (run,) = deployed.finish(campaign).runs
    assert run["status"] == "invalid"
    assert "world of one" in run["reason"]


def test_status_exits_1_and_counts_them(campaign, cli):
    assert "5 invalid, 3 failed, 2 ok, 1 timeout" in cli("status", campaign.directory, expect=1).stdout
