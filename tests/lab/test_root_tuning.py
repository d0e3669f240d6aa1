"""Tuning profiles through real Slurm and sudo, as the ordinary user, on what belongs to a lab node alone."""

import json
import re

import pytest
from bench.cluster import Deployment, checked, kill_everything, on_node, shell, wait_until

from shakedown.lab import layout

NODES = ("n1", "n2")
TUNE = "/opt/shakedown-tune/tune"
CONF = "/etc/slurm/slurm.conf"
KNOBS = ("/sys/class/net/eth3/mtu", "/proc/sys/net/ipv4/tcp_fin_timeout")
USUAL, NARROW = ["1500", "60"], ["1400", "45"]
SETTINGS = {"mtu.eth3": 1400, "sysctl.net.ipv4.tcp_fin_timeout": 45}
VARIABLES = {
    "shakedown_admin_user": "root",
    "tuning_users": [layout.USER],
    "tuning_slurm_controllers": ["head"],
    "shakedown_tuning_profiles": [
        "throughput",
        {"narrow": {"settings": SETTINGS}},
        {"reckless": {"settings": {"mtu.eth0": 1400}}},
        {"half": {"settings": {"sysctl.net.ipv4.tcp_fin_timeout": 45, "mtu.eth3": 69999}}},
    ],
}
SITE_EPILOG = f"""
printf '#!/bin/sh\\necho $SLURM_JOB_ID $(/bin/cat {KNOBS[0]}) >> /run/site-epilog.log\\n' > /etc/slurm/site-epilog
chmod +x /etc/slurm/site-epilog
cp {CONF} {CONF}.usual
echo Epilog=/etc/slurm/site-epilog >> {CONF}
"""


def as_root(script, node="head"):
    return shell("sh", "-ec", script, node=node, user="root")


def knobs(node):
    return shell("cat", *KNOBS, node=node).split()


def changed(output):
    return sum(map(int, re.findall(r"ok=\d+ +changed=(\d+)", output)))


def wait_for_idle():
    """A drained node would say so."""
    wait_until(lambda: not shell("squeue", "--noheader"), "the job to end")
    assert shell("sinfo", "--noheader", "--Node", "--format=%T").split() == ["idle", "idle"]


def assert_restored():
    wait_for_idle()
    for node in NODES:
        assert knobs(node) == USUAL
        left = on_node(
            "ls", "/run/shakedown-tune/active.prom", "/var/lib/shakedown-tune/saved.json", node=node
        )
        assert left.stdout == "" and left.stderr.count("No such file") == 2


def in_a_job(script, *options):
    """The tuner's answers, on n1."""
    done = on_node("srun", "--mpi=none", "--nodelist=n1", *options, "sh", "-c", script)
    return [json.loads(line) for line in done.stdout.splitlines()]


def hold_tuned():
    """A job that has applied `narrow` on n1, and waits."""
    hold = f"sudo -n {TUNE} apply narrow && sleep 300"
    job = shell("sbatch", "--parsable", "--exclusive", "-w", "n1", "-o", "/dev/null", "--wrap", hold).strip()
    wait_until(lambda: on_node("pgrep", "-fx", "sleep 300", node="n1").stdout, "the profile")
    assert knobs("n1") == NARROW
    return job


def remove(cluster):
    """Says whether there was anything to remove."""
    if found := on_node("test", "-e", TUNE, node="n1").returncode == 0:
        checked(cluster.play("tuning", tuning_state="absent"))
    return found


@pytest.fixture(scope="module")
def installed(lab):
    """On a cluster that has an epilog of its own. Profiles that the lab's inventory had installed come back."""
    cluster = Deployment("test site", **VARIABLES)
    had_profiles = remove(cluster)
    for node in ("head", *NODES):
        as_root(SITE_EPILOG, node)
    try:
        as_root("scontrol reconfigure")
        checked(cluster.play("tuning"))
        yield cluster
    finally:
        remove(cluster)
        for node in ("head", *NODES):
            as_root(f"mv {CONF}.usual {CONF}", node)
        as_root("scontrol reconfigure")
        for node in ("head", *NODES):
            as_root("rm -f /etc/slurm/site-epilog /run/site-epilog.log", node)
        if had_profiles:
            checked(Deployment("test site").play("tuning"))


@pytest.fixture(scope="module")
def offered(installed, deployed):
    checked(deployed.play("probe"))
    return json.loads((deployed.directory / "probe.json").read_text())["privileged"]


@pytest.fixture(scope="module")
def site(deployed, offered):
    return deployed.site | {"privileged": offered}


def workload(name, then=""):
    """It measures the MTU for itself, so the tuner's word is not all that there is."""
    metrics = {"mtu": {"unit": "B", "better": "higher", "pattern": r"mtu (\d+)"}}
    command = ["sh", "-c", f"echo mtu $(cat {KNOBS[0]}); {then}"]
    return {"name": name, "command": command, "metrics": metrics, "mpi": False, "ranks": {"per_node": 1}}


def plan_ending_with(deployed, site, name, script):
    """One allocation: a tuned run, a default run, and last a tuned run of `script`."""
    study = {
        "name": f"tuning-{name}",
        "workloads": ["first.yml", {"name": "last.yml", "factors": {"tuning": "narrow"}}],
        "factors": {"tuning": ["default", "narrow"], "nodes": 2},
        "repeats": 1,
    }
    campaign = deployed.plan(
        study, {"first.yml": workload("first"), "last.yml": workload("last", script)}, site
    )
    manifest = campaign / "manifest.jsonl"
    lines = manifest.read_text().splitlines(keepends=True)
    manifest.write_text("".join(sorted(lines, key=lambda line: ('"last"' in line, '"narrow"' not in line))))
    return campaign


ENDINGS = {
    "success": ("true", None, "COMPLETED"),
    "failure": ("exit 3", None, "FAILED"),
    "time-out": ("sleep 300", lambda job: as_root(f"scontrol update JobId={job} EndTime=now+2"), "TIMEOUT"),
    "scancel": ("sleep 300", lambda job: shell("scancel", job), "CANCELLED"),
    "sigkill": ("sleep 300", kill_everything, "FAILED"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_profile_alternates_with_default_and_is_restored_after(deployed, site, ending):
    script, interrupt, state = ENDINGS[ending]
    directory = plan_ending_with(deployed, site, ending, script)
    (job,) = deployed.submit(directory)
    if interrupt:
        wait_until(lambda: on_node("pgrep", "-fx", "sleep 300", node="n2").stdout, "the last run to start")
        assert [knobs(node) for node in NODES] == [NARROW, NARROW]
        metric = shell("cat", "/run/shakedown-tune/active.prom", node="n2")
        assert 'shakedown_tuning_active{profile="narrow"} 1\n' in metric
        interrupt(job)
    campaign = deployed.finish(directory, 120)
    assert f"JobState={state} " in shell("scontrol", "show", "job", job)
    assert_restored()
    for node in NODES:
        assert f"{job} 1500" in shell("cat", "/run/site-epilog.log", node=node).splitlines()

    runs = {run["factors"]["tuning"]: run for run in campaign.runs if run["workload"] == "first"}
    for tuning, mtu, detail in (
        ("narrow", 1400, "read back: sysctl.net.ipv4.tcp_fin_timeout=45 and mtu.eth3=1400"),
        ("default", 1500, "no tuning profile was active"),
    ):
        run = runs[tuning]
        assert (run["status"], run["job"], run["hosts"]) == ("ok", job, list(NODES)), run["reason"]
        assert {each["value"] for each in run["measurements"]} == {mtu}
        assert {"claim": "tuning", "verdict": "proved", "detail": detail} in run["proof"]
    if not interrupt:
        (last,) = [run for run in campaign.runs if run["workload"] == "last"]
        assert last["status"] == {"success": "ok", "failure": "failed"}[ending]


def test_an_unknown_profile_a_path_and_a_shared_node_make_runs_invalid(deployed, site):
    """The site that is planned for is out of date, or the planner would have skipped these itself."""
    names = {"unknown": "narow", "path": "../../etc/passwd", "shared": "narrow"}
    stale = site | {
        "privileged": {"program": TUNE, "profiles": dict.fromkeys(names.values(), "")},
        "slurm": site["slurm"] | {"exclusive": False},
    }
    study = {
        "name": "tuning-refused",
        "workloads": "first.yml",
        "tunings": {level: {"profile": name} for level, name in names.items()},
        "factors": {"tuning": ["default", *names], "nodes": 2},
        "repeats": 1,
    }
    campaign = deployed.run(study, {"first.yml": workload("first")}, stale)
    runs = {run["factors"]["tuning"]: run for run in campaign.runs}
    assert {level: run["status"] for level, run in runs.items()} == dict.fromkeys(names, "invalid") | {
        "default": "ok"
    }
    assert "no tuning profile 'narow'; did you mean 'narrow'?" in runs["unknown"]["reason"]
    assert "never a path" in runs["path"]["reason"]
    assert "doesn't hold n1 exclusively" in runs["shared"]["reason"]
    assert_restored()


def test_the_probe_is_told_why_a_profile_cannot_work(offered):
    assert offered["program"] == TUNE
    assert offered["profiles"]["narrow"] == ""
    assert "transparent_hugepage/enabled is read-only" in offered["profiles"]["throughput"]
    assert "eth0 carries Slurm" in offered["profiles"]["reckless"]


def test_root_refuses_for_itself_and_rolls_back_half_a_profile(installed):
    asks = "; ".join(f"sudo -n {TUNE} apply {name}" for name in ("reckless", "half"))
    look = f"""printf '["%s", "%s"]\\n' $(cat {" ".join(KNOBS)})"""
    reckless, half, after = in_a_job(f"{asks}; {look}", "--exclusive")
    assert "eth0 carries Slurm" in reckless["reason"]
    assert re.search("mtu eth3 won't take '69999'.*rolled back", half["reason"])
    assert (half["ok"], half["active"], after) == (False, "", USUAL)
    assert_restored()
    outside = json.loads(on_node("sudo", "-n", TUNE, "apply", "narrow", node="n1").stdout)
    assert "you have no running job on n1" in outside["reason"]
    for words in (["reset"], ["apply", "/etc/passwd"], ["apply", "narrow", "more"]):
        assert "password is required" in on_node("sudo", "-n", TUNE, *words, node="n1").stderr
    assert "never a path" in on_node(TUNE, "apply", "/etc/passwd", node="n1", user="root").stdout


def test_a_node_that_cannot_be_restored_is_drained_with_the_reason(installed):
    job = hold_tuned()
    try:
        as_root("ip link set eth3 down; ip link set eth3 name away", "n1")
        shell("scancel", job)
        wait_until(lambda: not shell("squeue", "--noheader"), "the job to end")
        state = shell("sinfo", "--noheader", "--nodes=n1", "--format=%T %E")
        assert state.startswith("drained shakedown-tune: restoring failed: mtu eth3 won't go back to '1500'")
        assert shell("cat", KNOBS[1], node="n1").strip() == USUAL[1]
        assert job in shell("cat", "/run/site-epilog.log", node="n1").split()
    finally:
        as_root(f"ip link set away name eth3; ip link set eth3 up; {TUNE} reset", "n1")
        as_root("scontrol update NodeName=n1 State=RESUME")
    wait_until(lambda: shell("sinfo", "--noheader", "--nodes=n1", "--format=%T") == "idle\n", "n1 to return")
    assert_restored()


@pytest.mark.extended
def test_a_second_play_changes_nothing(installed):
    assert changed(checked(installed.play("tuning"))) == 0


@pytest.mark.extended
def test_check_mode_tells_of_a_change_and_makes_none(installed, offered):
    config = shell("cat", "/etc/shakedown/tuner.json", node="n1")
    for more in ({"shakedown_tuning_profiles": ["quiet"]}, {"tuning_state": "absent"}):
        assert changed(checked(installed.play("tuning", options=("--check",), **more))) > 0
        assert shell("cat", "/etc/shakedown/tuner.json", node="n1") == config


def test_removal_restores_a_tuned_node_and_gives_the_site_its_epilog_back(installed):
    """After all the tests that need what it removes."""
    job = hold_tuned()
    assert remove(installed)
    assert knobs("n1") == USUAL
    for node in ("head", *NODES):
        usual = shell("cat", f"{CONF}.usual", node=node)
        assert shell("cat", CONF, node=node) == f"{usual}Epilog=/etc/slurm/site-epilog\n"
        assert as_root("find /opt /etc /run /var/lib -maxdepth 2 -name 'shakedown-tune*'", node) == ""
    shell("scancel", job)
    assert_restored()
    assert f"{job} 1500" in shell("cat", "/run/site-epilog.log", node="n1").splitlines()


@pytest.mark.extended
def test_slurm_conf_is_left_alone_unless_every_node_gets_the_epilog(installed):
    remove(installed)
    before = shell("cat", CONF)
    done = installed.play("tuning", options=("--limit=n1",))
    assert done.returncode and "would lack the epilog that it would name: n2." in done.stdout
    assert shell("cat", CONF) == shell("cat", CONF, node="n1") == before


@pytest.mark.extended
def test_a_sites_directory_of_epilogs_is_joined_and_boot_levels_are_set_up(installed):
    remove(installed)
    for node in ("head", *NODES):
        as_root(f"sed -i 's|^Epilog=.*|Epilog=/etc/slurm/*-epilog|' {CONF}", node)
    as_root("scontrol reconfigure")
    before = shell("cat", CONF)
    levels = {"tuning_boot_levels": {"stock": {}, "tickless": {"kernel_arguments": "nohz_full=1-999"}}}
    try:
        checked(installed.play("tuning", **levels))
        assert shell("cat", CONF) == before
        assert "MutuallyExclusive=stock,tickless\n" in shell("cat", "/etc/slurm/helpers.conf")
        assert as_root("/opt/shakedown-tune/boot-feature", "n1") == "stock\n"
        job = hold_tuned()
        shell("scancel", job)
        assert_restored()
        assert f"{job} 1500" in shell("cat", "/run/site-epilog.log", node="n1").splitlines()
    finally:
        checked(installed.play("tuning", tuning_state="absent", **levels))
    for node in ("head", *NODES):
        assert as_root("grep -ril shakedown /etc/slurm || true; rm /etc/slurm/helpers.conf", node) == ""
