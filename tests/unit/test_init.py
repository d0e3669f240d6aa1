"""`shakedown init`, with and without Slurm."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sites

from shakedown.core.errors import InputError
from shakedown.deploy import starter

PARTITIONS = """PartitionName=big
   Default=NO State=UP TotalNodes=500

PartitionName=batch
   Default=YES State=UP TotalNodes=20
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Empties PATH. command(name, text) puts a program there that prints the text."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("LOADEDMODULES", raising=False)

    def add(name, text, status=0):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\necho '{text}'\nexit {status}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return add


def init(directory):
    told = list(starter.write(directory))
    return told, (directory / "group_vars/all.yml").read_text()


def hosts(directory):
    """Each host's variables, as Ansible reads them."""
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-inventory"), "-i", directory / "hosts.yml", "--list"],
        env=os.environ | {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "1", "PATH": os.defpath, "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout, object_hook=lambda value: value.get("__ansible_unsafe", value))["_meta"][
        "hostvars"
    ]


def test_on_a_login_node_the_inventory_is_filled_in(command, tmp_path, monkeypatch):
    command("scontrol", PARTITIONS)
    command("sacctmgr", "0123\n0123")
    monkeypatch.setenv("LOADEDMODULES", "gcc/13:openmpi/4.1.6")
    directory = tmp_path / 'a "b": {{ c }} \N{ROCKET}'
    init(directory)
    found = hosts(directory)["this-node"]
    assert (found["ansible_connection"], found["shakedown_dir"]) == ("local", f"{directory}/shared")
    assert (found["shakedown_partition"], found["shakedown_slurm_options"]) == ("batch", {"account": "0123"})
    assert found["shakedown_mpi"] == {"default": {"modules": ["gcc/13", "openmpi/4.1.6"]}}


def test_elsewhere_it_says_what_to_fill_in_and_its_study_plans(command, tmp_path, cli):
    told, _ = init(tmp_path / "new")
    assert "Slurm is not on this machine" in told[-2] and told[-1].startswith("Next: ")
    (study,) = hosts(tmp_path / "new")["login.example.org"]["shakedown_studies"]
    cli("plan", tmp_path / "new" / study, "--site", sites.EXAMPLE, "--out", tmp_path / "campaign")
    runs = [json.loads(line) for line in (tmp_path / "campaign/manifest.jsonl").read_text().splitlines()]
    assert len(runs) == 2 * 2 * 5


def test_of_several_accounts_none_is_charged_unasked(command, tmp_path):
    command("scontrol", PARTITIONS)
    command("sacctmgr", "physics\nastro")
    _, settings = init(tmp_path / "new")
    assert "shakedown_slurm_options: {}\n" in settings and "astro, physics" in settings


def test_without_accounting_or_a_default_it_takes_the_largest_partition(command, tmp_path):
    command("scontrol", PARTITIONS.replace("YES", "NO"))
    command("sacctmgr", "not running a supported accounting_storage plugin", status=1)
    _, settings = init(tmp_path / "new")
    assert 'shakedown_partition: "big"\n' in settings and "shakedown_slurm_options: {}\n" in settings


def test_a_slurm_without_partitions_is_explained(command, tmp_path):
    command("scontrol", "No partitions in the system")
    with pytest.raises(InputError, match="no partition"):
        init(tmp_path / "new")


@pytest.mark.parametrize("name", starter.FILES)
def test_it_overwrites_nothing_and_then_writes_nothing(command, tmp_path, name):
    kept = tmp_path / "old" / name
    kept.parent.mkdir(parents=True)
    kept.write_text("mine")
    with pytest.raises(InputError, match="exists, and is kept"):
        init(tmp_path / "old")
    assert {path: path.read_text() for path in (tmp_path / "old").rglob("*.yml")} == {kept: "mine"}


def test_a_file_in_place_of_the_directory_is_explained(command, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="a directory that you can write"):
        init(tmp_path / "file")


def test_the_shells_cluster_is_kept_and_a_hidden_partition_is_a_last_resort(command, tmp_path, monkeypatch):
    hidden = "PartitionName=mine\n   Default=NO Hidden=YES State=UP TotalNodes=900\n"
    monkeypatch.setenv("SLURM_CLUSTERS", "north")
    command("scontrol", hidden)
    assert 'shakedown_partition: "mine"\n' in init(tmp_path / "a")[1]
    command("scontrol", hidden + PARTITIONS)
    written = init(tmp_path / "b")[1]
    assert "mine" not in written and 'shakedown_slurm_options: {clusters: "north"}\n' in written
