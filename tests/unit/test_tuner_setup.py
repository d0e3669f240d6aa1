"""What the role installs: checked profiles, the packed program, the epilog's place and the boot levels."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import jinja2
import pytest
from tunable_node import TunableNode

from shakedown.core.errors import InputError
from shakedown.deploy import tuning
from shakedown.node import tuner_client
from shakedown.paths import ROOT
from shakedown.spec import catalog
from shakedown.tuner import boot, host, slurm
from shakedown.tuner.host import Config, Host, TunerRefusal, why_unsafe

OURS = "/opt/tune/epilog"
LEVELS = {"stock": {}, "tickless": {"kernel_arguments": ["nohz_full=1-3", "isolcpus=1-3"]}}


@pytest.fixture
def stage(tmp_path):
    def run(profiles="quiet", shown="", conf=None, version="22.05.8", **options):
        return tuning.stage({
            "state": "present",
            "profiles": profiles,
            "options": {"dir": "/opt/tune", "users": ["bench"], **options},
            "allow_disruptive": False,
            "reserved": False,
            "slurm_config": f"{shown}\nSLURM_VERSION = {version}\n",
            "slurm_conf": None if conf is None else base64.b64encode(conf.encode()),
            "cache": tmp_path,
        })  # fmt: skip

    return run


def test_each_shipped_profile_is_a_tuning_and_gives_a_reason_for_each_setting():
    shipped = catalog.shipped("tunings/profiles")
    assert set(shipped) == {level.profile for level in catalog.tunings(None).values()} - {""}
    for name, path in shipped.items():
        for knob in tuning.profiles(name)[name].settings:
            assert re.search(rf"^  {re.escape(knob)}: .* # \w", path.read_text(), re.M), (name, knob)


def test_an_inventorys_values_become_what_the_kernel_reads_back(stage):
    settings = {"turbo": False, "numa_balancing": False, "irq_affinity": "3,0,1", "mtu.ib0.8001": 4092}
    config = Config(**stage(["quiet", {"own": {"settings": settings}}])["config"])
    assert list(config.profiles) == ["quiet", "own"]
    wanted = {"turbo": "off", "numa_balancing": "0", "irq_affinity": "0-1,3", "mtu.ib0.8001": "4092"}
    assert config.profiles["own"] == {"settings": wanted, "optional": []}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"profiles": ["quite"]}, "did you mean 'quiet'"),
        ({"profiles": ["../quiet"]}, "can't name a profile"),
        ({"profiles": ["default"]}, "the nodes as they are"),
        ({"profiles": {"a": {"thp": "never"}}}, "unknown key 'thp'"),
        ({"profiles": {"a": {"settings": {"govenor": "x"}}}}, "did you mean 'governor'"),
        ({"profiles": {"a": {"settings": {"smt": "forceoff"}}}}, "smt must be on or off"),
        ({"profiles": {"a": {"settings": {"mtu": 9000}}}}, "write it like mtu.eth1"),
        ({"profiles": {"a": {"settings": {"mtu.eth1": 576}}}}, "from 1280"),
        ({"profiles": {"a": {"settings": {"sysctl.vm/../../x": 1}}}}, "write it like sysctl.vm.swappiness"),
        ({"profiles": {"a": {"settings": {"thp": "never"}, "optional": "turbo"}}}, "which is not set"),
        ({"users": []}, "list who may tune"),
        ({"users": ["a ALL=ALL"]}, "users"),
        ({"dir": "/opt/a b"}, "as sudoers needs"),
        ({"boot_levels": {"tickless": LEVELS["tickless"]}}, "add `stock: {}`"),
        ({"boot_levels": {"stock": {}, "el10": {"os_release": "10"}}}, "every level needs a `command`"),
        ({"shown": "Epilog = /site"}, "set tuning_site_epilog"),
        ({"shown": "Epilog = /site", "conf": "Include other.conf"}, "won't replace it"),
    ],
)
def test_bad_input_is_told_with_its_cure(stage, given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        stage(**given)


@pytest.mark.parametrize(
    ("given", "drop_in", "chained"),
    [
        ({"shown": "Epilog = (null)", "conf": ""}, "", ""),
        ({"shown": "Epilog = /etc/e.d/*.sh"}, "/etc/e.d/zz-shakedown.sh", ""),
        ({"shown": "Epilog = /site", "conf": "epilog = /site # Ours\n"}, "", "/site"),
        (
            {"shown": f"Epilog = {OURS}", "conf": f"Epilog={OURS}\n{tuning.DISABLED}Epilog=/site\n"},
            "",
            "/site",
        ),
        ({"shown": f"Epilog = {OURS}", "site_epilog": "/site"}, "", "/site"),
        ({"shown": "Epilog[0] = /site", "conf": "Epilog=/site", "version": "24.05.1"}, "", ""),
    ],
)
def test_the_epilog_joins_the_sites_own(stage, given, drop_in, chained):
    epilog = stage(**given)["epilog"]
    assert (epilog["drop_in"], epilog["chained"]) == (drop_in, chained)


def test_a_real_clusters_configuration_is_read(samples):
    config = (samples / "outputs/tools/scontrol/config-23.02.txt").read_text()
    assert slurm.setting(config, "Epilog") == ["/public/slurm/prolog/epilogs.sh"]
    assert slurm.setting(config, "SlurmctldHost") == ["c1slurm", "c1slurmdb"]
    assert not slurm.takes_several_epilogs(config)


@pytest.mark.parametrize(
    ("left", "tuner", "site", "status", "ran"),
    [
        ("", "exit 1", 0, 0, ["site"]),
        ("run/shakedown-tune/lock", "exit 1", 0, 0, ["tuner", "site"]),
        ("var/lib/shakedown-tune/saved.json", "exit 0", 0, 0, ["tuner", "site"]),
        ("var/lib/shakedown-tune/saved.json", "exit 1", 0, 1, ["tuner", "site"]),
        ("var/lib/shakedown-tune/saved.json", "exit 0", 7, 7, ["tuner", "site"]),
    ],
)
def test_the_epilog_fails_only_with_state_left_and_always_runs_the_sites(
    tmp_path, left, tuner, site, status, ran
):
    for name, ending in (("tuner", tuner), ("site", f"exit {site}")):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {name}; {ending}\n")
        (tmp_path / name).chmod(0o755)
    if left:
        (tmp_path / left).parent.mkdir(parents=True)
        (tmp_path / left).touch()
    templates = jinja2.Environment(trim_blocks=True)
    templates.filters["quote"] = str
    script = templates.from_string(
        (ROOT / "playbooks/roles/tuning/templates/epilog.sh.j2").read_text()
    ).render(tuning_program="./tuner", tuning_plan={"epilog": {"chained": "./site"}})
    script = re.sub(r"/(var/lib|run)/shakedown", r"\1/shakedown", script)
    done = subprocess.run(["/bin/sh", "-c", script], cwd=tmp_path, env={}, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (status, ran)


def test_the_packed_tuner_stands_alone_and_always_answers(stage):
    program = stage()["program"]
    with zipfile.ZipFile(program) as archive:
        borrowed = {Path(name).name for name in archive.namelist() if "/core/" in name}
    assert borrowed == {"__init__.py", "errors.py", "formatting.py", "hostlist.py"}
    oldest = shutil.which("python3.9")
    usable = oldest and not subprocess.run([oldest, "-V"], capture_output=True).returncode
    done = subprocess.run(
        [oldest if usable else sys.executable, "-I", "-S", program, "status"], capture_output=True
    )
    said = json.loads(done.stdout)
    assert (done.returncode, said["ok"], set(said)) == (1, False, {"ok", "reason", "active", "knobs"})
    assert re.search("playbooks/tuning.yml|must run as root", said["reason"])


def test_commands_get_nothing_of_the_callers_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("SQUEUE_USERS", "me")
    monkeypatch.setenv("SLURM_CONF", "/home/me/slurm.conf")
    seen = dict(line.split("=") for line in Host(Config("/opt/tune", {}), tmp_path).run("env").split())
    assert seen == {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "LC_ALL": "C",
        "SLURM_CONF": "/etc/slurm/slurm.conf",
    }


def test_a_program_that_others_could_replace_is_found_out(tmp_path):
    (tmp_path / "python").symlink_to("/bin/sh")
    os.chmod(tmp_path, 0o777)
    assert why_unsafe(Path("/bin/sh")) == ""
    assert why_unsafe(tmp_path / "python") == f"{tmp_path} can be changed by someone other than root"


def test_a_path_is_not_even_passed_to_sudo(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "never a path" in tuner_client.apply("tune", "/etc/passwd")
    assert "sudo can't be run" in tuner_client.apply("tune", "quiet")


@pytest.fixture
def booting(stage, tmp_path):
    def make(levels=LEVELS):
        return TunableNode(tmp_path / "node", boot_levels=stage(boot_levels=levels)["config"]["boot_levels"])

    return make


def test_helpers_conf_names_the_levels_and_who_may_reboot(stage):
    assert stage(boot_levels=LEVELS, users=["bench", "%hpc"])["helpers_conf"].splitlines()[:4] == [
        "Feature=stock Helper=/opt/tune/boot-feature",
        "Feature=tickless Helper=/opt/tune/boot-feature",
        "MutuallyExclusive=stock,tickless",
        "AllowUserBoot=bench",
    ]


@pytest.mark.parametrize(
    ("cmdline", "active"),
    [("ro quiet", ["stock"]), ("ro isolcpus=1-3 nohz_full=1-3", ["tickless"]), ("ro nohz_full=1-3", [])],
)
def test_the_active_boot_level_is_how_the_node_did_boot(booting, cmdline, active):
    node = booting()
    node.put("/proc/cmdline", cmdline)
    node.programs.add("update-grub")
    boot.activate(node, "tickless")
    assert boot.active(node) == active


def test_debian_boots_a_level_through_a_grub_file_that_reset_removes(booting):
    node = booting()
    node.programs.add("update-grub")
    before = node.snapshot()
    boot.activate(node, "tickless")
    assert node.read(boot.GRUB_FILE) == 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX nohz_full=1-3 isolcpus=1-3"'
    boot.reset(node)
    boot.reset(node)
    assert node.commands == ["update-grub", "update-grub"]
    assert node.snapshot() == before


def test_enterprise_linux_boots_a_level_through_grubby(booting):
    node = booting()
    with pytest.raises(TunerRefusal, match="neither grubby nor update-grub"):
        boot.activate(node, "tickless")
    node.programs.add("grubby")
    with pytest.raises(TunerRefusal, match="did you mean 'tickless'"):
        boot.activate(node, "tickles")
    boot.activate(node, "tickless")
    assert node.commands == [
        "grubby --update-kernel=DEFAULT --remove-args=isolcpus=1-3 nohz_full=1-3",
        "grubby --update-kernel=DEFAULT --args=nohz_full=1-3 isolcpus=1-3",
    ]


def test_another_os_image_is_booted_by_the_sites_command(booting):
    node = booting({
        "stock": {"command": ["/site/boot", "el9"]},
        "next": {"os_release": "Linux 10", "command": ["/site/boot", "el10"]},
    })  # fmt: skip
    node.put("/proc/cmdline", "ro")
    for release, active in (("9.6", "stock"), ("10.0", "next")):
        node.put("/etc/os-release", f'PRETTY_NAME="Rocky Linux {release}"')
        assert boot.active(node) == [active]
    boot.activate(node, "next")
    assert node.commands == ["/site/boot el10"]


def test_the_tuner_reads_just_the_keys_that_the_role_writes():
    assert set(host.TuningProfileDict.__annotations__) == set(tuning.TuningProfile.model_fields) - {"summary"}
    assert set(host.BootLevelDict.__annotations__) == set(tuning.BootLevel.model_fields)
