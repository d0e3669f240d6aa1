"""The configuration to use: its job script, run against stand-ins, and its root tuning, which is never applied."""

import configparser
import gzip
import json
import os
import subprocess
import sys

import pytest
import recorded
import yaml
from click.testing import CliRunner
from debian_packages import unpack
from pretend import run_blocks
from report_reader import Report
from sites import site
from synthetic import measurement, timed, write_runs

from shakedown.adaptive.waves import add_wave
from shakedown.cli import findings as findings_cli
from shakedown.cli import shakedown
from shakedown.core.errors import InputError
from shakedown.plan.design import design
from shakedown.plan.tuned_profile import translate
from shakedown.plan.write import write
from shakedown.tuner import vocabulary

CPU = "/sys/devices/system/cpu"
SOLVER = {
    "name": "solver",
    "runs_in": "host",
    "command": ["sh", "-c", "cat deck mesh; echo $SOLVER_HOME $OMP_NUM_THREADS $PATH"],
    "metrics": {"time": {"unit": "s", "better": "lower", "pattern": r"took (\d+)"}},
}
STAND_INS = """
srun() { while [[ $1 = -* ]]; do shift; done; "$@"; }
module() {
    echo "module $*"
    [[ $1 = load ]] || return 0
    [[ $2 = solver/2 ]] && export SOLVER_HOME=/opt/solver OMP_NUM_THREADS=99 PATH=/opt/solver/bin:$PATH
}
"""
EVERY_KNOB = {
    "smt": "off",
    "tuned": "latency-performance",
    "governor": "performance",
    "energy_preference": "performance",
    "turbo": "off",
    "cstate_limit_us": "2",
    "thp": "never",
    "thp_defrag": "defer+madvise",
    "numa_balancing": "0",
    "zone_reclaim": "1",
    "sysctl.net.ipv4.tcp_rmem": "4096 87380 16777216",
    "mtu.eth1": "9000",
    "coalesce.eth1.adaptive-rx": "off",
    "coalesce.eth1.rx-usecs": "0",
    "irq_affinity": "0-1",
    "drop_caches": "on",
    "huge_pages": "64",
}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    monkeypatch.setattr(findings_cli, "start_quickly", lambda: None)


def say(*arguments):
    return CliRunner().invoke(shakedown, list(map(str, arguments)), catch_exceptions=False).stdout


def evidence(study, tuning):
    return recorded.runs(study, tuning=tuning)[0][1]


@pytest.fixture
def ran(tmp_path):
    """A campaign in which each of the `best` levels saves a fifth. `nodes` has each tuning's evidence."""

    def make(factors, best=(), nodes=None, on=None, **study):
        study = {"name": "s", "workloads": ["cg"], "factors": factors} | study
        (tmp_path / "study.yml").write_text(json.dumps(study))
        directory = write(design(tmp_path / "study.yml", on or site(), {}), tmp_path / "c")[1]

        def perform(run):
            seconds = 10 * 0.8 ** len({*best} & {*run["factors"].values()}) + int(run["run"][1:]) % 7 / 1000
            fields = {"measurements": [measurement("time", seconds, "s", "lower")], "seconds": 4}
            if told := (nodes or {}).get(tuning := run["factors"].get("tuning")):
                size = (directory / tuning).write_bytes(gzip.compress(json.dumps({"nodes": told}).encode()))
                fields["detail"] = {"file": tuning, "offset": 0, "length": size}
            return fields

        run_blocks(directory, perform)
        while study.get("search") and add_wave(directory)[0]:
            run_blocks(directory, perform)
        return directory

    return make


@pytest.fixture
def solver(tmp_path):
    def make(**keys):
        (tmp_path / "mesh.dat").write_text("a mesh\n")
        inputs = {"deck": {"text": "it's $(touch x) on {nodes}\n"}, "mesh": {"path": "mesh.dat"}}
        (tmp_path / "solver.yml").write_text(json.dumps(SOLVER | {"inputs": inputs} | keys))
        return ["solver.yml"]

    return make


def script(directory, *options):
    return say("findings", directory, "--format", "sbatch", *options)


def execute(text, directory):
    return subprocess.run(["bash", "-c", STAND_INS + text], capture_output=True, text=True, cwd=directory)


def test_the_script_has_every_chosen_level_at_the_largest_scale(ran):
    factors = {"interconnect": ["tcp", "ib"], "env.A": ["a", "b"], "nodes": [2, 8, 4]}
    text = script(ran(factors, best=["ib", "b"]))
    assert "# This runs cg (interconnect=ib, env.A=b, nodes=8)." in text
    assert {"#SBATCH --nodes=8", "export A=b", "export UCX_NET_DEVICES=mlx5_0:1"} <= {*text.splitlines()}


def test_a_factor_that_was_not_asked_about_stays_at_its_baseline(ran):
    directory = ran({"interconnect": ["tcp", "ib"], "env.A": list("abcde")}, ["ib"], baseline={"env.A": "d"})
    assert "export A=d\n" in script(directory, "--by", "interconnect")


@pytest.mark.parametrize(
    ("factors", "repeats", "remark", "runs"),
    [
        ({}, 3, "No winner: the study has no alternatives", "cg."),
        ({"nodes": [1, 4]}, 3, "No winner: the study has no alternatives", "cg (nodes=4)."),
        ({"env.A": ["a", "b"]}, 1, "No winner: no level is shown to be better", "cg (env.A=a)."),
        ({"env.A": ["a", "c"]}, 5, "Keep env.A=a", "cg (env.A=a)."),
    ],
)
def test_a_study_without_a_winner_gives_its_baseline_and_says_so(ran, factors, repeats, remark, runs):
    text = script(ran(factors, best=["b"], repeats=repeats))
    assert f"\n# {remark}" in text
    assert f"\n# This runs {runs}\n" in text


def test_imported_results_have_no_script(tmp_path):
    with pytest.raises(InputError, match="only imported results"):
        script(write_runs(tmp_path / "c", timed([1, 2], {"os": "a"}) + timed([3, 4], {"os": "b"})))


def test_the_script_loads_the_modules_and_copies_the_inputs(ran, solver, tmp_path):
    text = script(ran({"nodes": [4]}, workloads=solver(modules=["/opt/my files/solver/2"])))
    done = execute(text, tmp_path)
    assert "module purge\nmodule use /opt/my files\nmodule load solver/2\n" in done.stdout
    assert "it's $(touch x) on 4\na mesh\n/opt/solver 1 /opt/solver/bin:" in done.stdout, done.stderr


def test_the_script_stops_at_a_module_that_will_not_load(ran, solver, tmp_path):
    done = execute(script(ran({}, workloads=solver(modules=["gone/1"]))), tmp_path)
    assert (done.returncode, "a mesh" in done.stdout) == (1, False)


def test_what_a_tuning_preloads_reaches_the_ranks_alone(ran):
    tunings = {"mine": {"thp": "off", "env": {"LD_PRELOAD": "libjemalloc.so"}}}
    text = script(ran({"tuning": ["default", "mine"]}, ["mine"], tunings=tunings))
    ranks = text.splitlines()[-1].split()
    assert {"SHAKEDOWN_THP=off", "LD_PRELOAD=libshakedown-witness.so:libjemalloc.so"} <= {*ranks}
    assert "export LD_PRELOAD" not in text
    assert "SHAKEDOWN_WITNESS" not in text


def test_the_launcher_has_what_the_container_runtimes_module_sets(ran, tmp_path):
    on = site(container={"env": {"PATH": "/opt/apptainer/bin"}})
    done = execute('srun() { echo "$PATH"; }\n' + script(ran({}, on=on)), tmp_path)
    assert done.stdout == f"/opt/apptainer/bin:{os.environ['PATH']}\n"


def test_a_workload_that_ran_on_each_node_alone_is_not_spread_over_them(ran):
    text = script(ran({"nodes": [4]}, workloads=["node-hpl"]))
    assert ("#SBATCH --nodes=1\n" in text, "--nodes=4" in text) == (True, False)


def settings(text):
    parser = configparser.ConfigParser(delimiters="=", inline_comment_prefixes="#", interpolation=None)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def comments(text):
    return " ".join(" ".join(line[1:] for line in text.splitlines() if line[:1] == "#").split())


def tuned_by(ran, nodes, **study):
    """A campaign that `quiet` wins, with this evidence."""
    return ran({"tuning": ["default", "quiet"]}, ["quiet"], {"quiet": nodes}, **study)


def with_knobs(knobs):
    (node,) = evidence("profiles", "no-smt").values()
    return node | {"profile": node["profile"] | {"knobs": knobs}}


def test_the_profile_has_what_the_nodes_read_back_and_names_the_rest(ran):
    directory = tuned_by(ran, evidence("demo-vm", "quiet"))
    text = say("findings", directory, "--format", "tuned")
    found = settings(text)
    assert found.keys() == {"main", "vm", "sysctl"}
    assert found["vm"] == {"transparent_hugepages": "never"}
    assert found["sysctl"] == {
        "kernel.numa_balancing": "0",
        "kernel.watchdog": "0",
        "vm.compaction_proactiveness": "0",
        "vm.stat_interval": "120",
    }
    assert "NOT INCLUDED: irq_affinity=0: " in comments(text)
    assert (
        "governor: it was not in force during the runs, since the CPUs have no scaling_governor."
        in comments(text)
    )
    assert "`--format tuned`" in " ".join(say("findings", directory).split())
    assert "--format ansible" in Report(directory).text("findings")


def test_the_tasks_install_that_same_profile(ran):
    directory = tuned_by(ran, evidence("profiles", "everything"))
    *_, install, left = yaml.load(say("findings", directory, "--format", "ansible"), yaml.BaseLoader)
    found = settings(install["block"][1]["ansible.builtin.copy"]["content"])
    assert found == settings(say("findings", directory, "--format", "tuned"))
    assert found["main"]["include"] == "latency-performance"
    assert found["net_eth2"] == {"type": "net", "devices": "eth2", "dynamic": "false", "mtu": "2200"}
    assert install["vars"]["winning_tuned_wanted"] == ["shakedown-quiet"]
    named = [note.split(": ")[1] for note in left["ansible.builtin.debug"]["msg"]]
    assert named == ["irq_affinity=0-1", "drop_caches=on"]


def test_a_boot_level_gives_the_arguments_that_the_nodes_had(ran):
    nodes = {name: evidence("boot", name) for name in ("stock", "tickless")}
    for node in nodes["tickless"].values():
        node["cmdline"] += " rcu_nocbs=1-7"
    on = site(slurm={"features": list(nodes)}, allow_disruptive=True)
    directory = ran({"tuning": list(nodes)}, ["tickless"], nodes, on, tunings={"stock": {"feature": "stock"}})
    text = say("findings", directory, "--format", "tuned")
    assert settings(text)["bootloader"] == {"cmdline_shakedown": "+nohz_full=1-7 isolcpus=1-7"}
    assert comments(text).count("NOT INCLUDED") == comments(text).count("NOT INCLUDED: rcu_nocbs=1-7") == 1


def test_a_setting_that_differed_between_nodes_is_named_and_not_guessed(ran):
    nodes = {n: with_knobs({"thp": "never", "huge_pages": n}) for n in ("64", "128")}
    text = say("findings", tuned_by(ran, nodes), "--format", "tuned")
    assert "sysctl" not in settings(text)
    assert "huge_pages: it differed between nodes or runs: 64 and 128" in comments(text)


def test_a_winner_without_a_root_tuning_has_no_profile_and_none_is_offered(ran):
    directory = ran({"tuning": ["default", "no-thp", "quiet"]}, ["no-thp"])
    assert "--format tuned" not in " ".join(say("findings", directory).split())
    with pytest.raises(InputError, match=r"tuning=no-thp.* sets nothing as root"):
        say("findings", directory, "--format", "ansible")


@pytest.mark.parametrize(
    ("knobs", "message"),
    [(None, "no valid run whose evidence"), ({"drop_caches": "done"}, "drop_caches=on: ")],
)
def test_no_empty_profile_is_written(ran, knobs, message):
    with pytest.raises(InputError, match=message):
        say("findings", tuned_by(ran, knobs and {"n1": with_knobs(knobs)}), "--format", "tuned")


def test_a_searchs_winner_has_them_too(ran):
    directory = tuned_by(ran, evidence("profiles", "no-smt"), search=True)
    assert "--format tuned" in say("search", directory)
    text = say("search", directory, "--format", "tuned")
    assert settings(text)["sysfs"] == {f"{CPU}/smt/control": "off"}
    assert comments(text).startswith("CONFIRMED")
    assert "Slurm will drain them" in comments(text)


def test_every_knob_is_translated_or_has_a_reason_of_its_own():
    assert {vocabulary.split(knob)[0] for knob in EVERY_KNOB} == vocabulary.KNOBS.keys()
    profile = translate(EVERY_KNOB, [], "", [])
    assert profile.left.keys() == {"irq_affinity=0-1", "drop_caches=on"}
    assert profile.sections["net_eth1"]["coalesce"] == "adaptive-rx off rx-usecs 0"
    assert profile.sections["cpu"]["force_latency"] == "2"
    turbo = [
        profile.sections["sysfs"][f"{CPU}/{name}"] for name in ("intel_pstate/no_turbo", "cpufreq/boost")
    ]
    assert turbo == ["1", "0"]


@pytest.mark.parametrize(
    ("knob", "value"),
    [
        ("sysctl.kernel.core_pattern", "${f:exec:reboot}"),
        ("sysctl.kernel.core_pattern", "core #1"),
        ("sysctl.net/ipv4/conf/ib0.8001/rp_filter", "0"),
        ("mtu.bond0", "9000"),
    ],
)
def test_what_tuned_would_misread_or_pass_over_is_named(knob, value):
    profile = translate({knob: value}, [], "", [{"name": "bond0", "kind": "ethernet", "under": ["eth0"]}])
    assert (profile.sections, list(profile.left)) == ({}, [f"{knob}={value}"])


def test_huge_pages_are_set_even_where_the_kernels_arguments_name_them():
    profile = translate({"thp": "never"}, [], "ro transparent_hugepage=always", [])
    assert profile.sections == {"sysfs": {"/sys/kernel/mm/transparent_hugepage/enabled": "never"}}


# It makes no plugin, since making one opens the kernel's files: it only asks each class for its options.
LOAD = """
import importlib, json, sys
from tuned import profiles
from tuned.plugins.base import Plugin
from tuned.profiles.variables import Variables

loader = profiles.Loader(profiles.Locator(sys.argv[1:]), profiles.Factory(), profiles.Merger(), None, Variables())
told = {}
for name, unit in loader.load("shakedown-quiet").units.items():
    module = importlib.import_module(f"tuned.plugins.plugin_{unit.type}")
    (plugin,) = (c for c in vars(module).values() if isinstance(c, type) and issubclass(c, Plugin))
    told[name] = {"options": unit.options, "devices": unit.devices, "known": list(plugin._get_config_options())}
print(json.dumps(told))
"""


@pytest.mark.extended
@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_tuneds_own_loader_reads_the_profile_and_its_plugins_have_the_options(ran, tmp_path, suite):
    (root := tmp_path / "debian").mkdir()
    unpack(suite, root, "tuned", "python3-pyudev", "python3-six", "python3-linux-procfs", "python3-pyinotify")
    nodes = {"n1": with_knobs(EVERY_KNOB) | {"cmdline": "ro nohz_full=1-7"}}
    tunings = {"quiet": {"profile": "quiet", "kernel_arguments": ["nohz_full"]}}
    text = say("findings", tuned_by(ran, nodes, tunings=tunings), "--format", "tuned")
    (tmp_path / "shakedown-quiet").mkdir()
    (tmp_path / "shakedown-quiet/tuned.conf").write_text(text)
    places = [root / "usr/lib/tuned", root / "usr/lib/tuned/profiles", tmp_path]
    env = {"PYTHONPATH": str(root / "usr/lib/python3/dist-packages")}
    done = subprocess.run([sys.executable, "-c", LOAD, *places], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    units = json.loads(done.stdout)
    assert units["net_eth1"]["devices"] == "eth1"
    assert "min_perf_pct" in units["cpu"]["options"]  # From the profile that it includes.
    for name, options in settings(text).items():
        for option in options.keys() - {"type", "devices"} if name != "main" else ():
            assert units[name]["options"][option] == options[option]
            assert name in ("sysctl", "sysfs") or option.removesuffix("_shakedown") in units[name]["known"]


@pytest.mark.extended
@pytest.mark.parametrize("include", [{}, {"tuned": "latency-performance"}])
def test_ansible_takes_the_tasks(ran, tmp_path, include):
    knobs = {knob: value for knob, value in EVERY_KNOB.items() if knob != "tuned"} | include
    directory = tuned_by(ran, {"n1": with_knobs(knobs | {"sysctl.kernel.core_pattern": "it's {{ x }}"})})
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/winner.yml").write_text(say("findings", directory, "--format", "ansible"))
    task = {"name": "Keep the tuning", "ansible.builtin.import_tasks": "tasks/winner.yml"}
    (tmp_path / "play.yml").write_text(
        yaml.safe_dump([{"name": "Tune", "hosts": "compute", "tasks": [task]}])
    )
    for command in (
        ["ansible", "playbook", "--syntax-check", "play.yml"],
        ["ansiblelint", "--offline", "--strict", "--profile", "production", "tasks/winner.yml"],
    ):
        done = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=tmp_path,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
