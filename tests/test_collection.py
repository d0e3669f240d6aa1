"""The collection hpc.shakedown as users get it: from ansible-galaxy, and from the wheel."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
import venv
from pathlib import Path

import pytest
import yaml
from packaging.specifiers import SpecifierSet

from shakedown import __version__
from shakedown.paths import ROOT

COMMAND = Path(sys.executable).with_name("shakedown")
LEFT_BEHIND = (
    ".venv/bin/python",
    "build/lint/cg",
    "dist/old.whl",
    "image.sif",
    "hpc-shakedown-0.0.1.tar.gz",
    "inventories/mine/group_vars/all.yml",
    "playbooks/.ansible/lock",
)


def run(*command, expect=0, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    done = subprocess.run(
        command,
        env=inherited | {"LC_ALL": "C.UTF-8"} | environment,
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == expect, done.stdout[-4000:]
    return done.stdout


class Ansible:
    """A site's own Ansible: its Python has this one's libraries, but not Shakedown."""

    def __init__(self, home):
        venv.create(home / "env")
        (self.packages,) = home.glob("env/lib/python*/site-packages")
        # Python reads no .pth file in a directory that it is only pointed to, so the editable install stays out.
        (self.packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        self.home, self.python = home, home / "env/bin/python"

    def __call__(self, *arguments, path=os.defpath, expect=0):
        environment = {"HOME": str(self.home), "PATH": path, "PYTHONPATH": "", "PYTHONWARNINGS": "ignore"}
        return run(self.python, "-m", "ansible", *arguments, expect=expect, **environment)

    def play(self, name, shared, *options, path=os.defpath, expect=0, **variables):
        variables |= {"ansible_connection": "local", "ansible_python_interpreter": str(self.python)}
        variables |= {"shakedown_dir": str(shared), "ansible_pipelining": True}
        groups = {group: {"hosts": {"here": variables}} for group in ("login", "compute")}
        inventory = shared.parent / "hosts.json"
        inventory.write_text(json.dumps(groups))
        return self("playbook", "-i", inventory, f"hpc.shakedown.{name}", *options, path=path, expect=expect)

    def assert_lists_the_version(self):
        listing = self("galaxy", "collection", "list", "hpc.shakedown")
        assert listing.split()[-2:] == ["hpc.shakedown", __version__]
        assert "WARNING" not in listing

    def assert_plans_a_campaign(self, shared, **how):
        shared.mkdir()
        site = json.loads((ROOT / "inventories/example/site.json").read_text())
        (shared / "site.json").write_text(json.dumps(site | {"directory": str(shared)}))
        log = self.play("site", shared, "--tags=plan", **how)
        (campaign,) = shared.glob("campaigns/quick-*")
        assert f"sbatch {campaign}/" in log
        assert list(campaign.glob("*.sbatch"))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the working tree, with what use leaves in one."""
    copy = tmp_path_factory.mktemp("checkout")
    listed = run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    for name in LEFT_BEHIND:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).touch()
    return copy


@pytest.fixture(scope="module")
def tarball(checkout, tmp_path_factory):
    home = tmp_path_factory.mktemp("builder")
    Ansible(home)("galaxy", "collection", "build", checkout, "--output-path", home)
    return home / f"hpc-shakedown-{__version__}.tar.gz"


@pytest.fixture(scope="module")
def from_galaxy(tarball, tmp_path_factory):
    ansible = Ansible(tmp_path_factory.mktemp("user"))
    ansible("galaxy", "collection", "install", "--offline", tarball)
    return ansible


def test_the_collection_and_the_package_agree_on_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"] == project["version"] == __version__
    (needed,) = [each for each in project["dependencies"] if each.startswith("ansible-core")]
    runtime = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())
    assert SpecifierSet(runtime["requires_ansible"]) == SpecifierSet(needed.removeprefix("ansible-core"))


def test_the_tarball_holds_the_playbooks_with_what_they_read_and_nothing_else(checkout, tarball):
    wanted = ["playbooks/**/*", "monitoring/grafana/dashboards/*", "docs/**/*", "README.md", "LICENSE"]
    wanted += ["meta/runtime.yml", "monitoring/prometheus/alerts.yml", "monitoring/prometheus/recording.yml"]
    files = {str(f.relative_to(checkout)) for each in wanted for f in checkout.glob(each) if f.is_file()}
    with tarfile.open(tarball) as archive:
        held = {entry.name for entry in archive if not entry.isdir()}
    assert held - {"MANIFEST.json", "FILES.json"} == files - set(LEFT_BEHIND), (
        "see build_ignore in galaxy.yml"
    )


def test_the_installed_collection_plans_with_the_command_on_path(from_galaxy, tmp_path):
    from_galaxy.assert_lists_the_version()
    from_galaxy.assert_plans_a_campaign(tmp_path / "shared", path=f"{COMMAND.parent}:{os.defpath}")


def test_a_checkout_installs_directly_and_the_inventory_can_name_the_command(checkout, tmp_path):
    ansible = Ansible(tmp_path)
    ansible("galaxy", "collection", "install", "--offline", checkout)
    ansible.assert_plans_a_campaign(tmp_path / "shared", shakedown_command=str(COMMAND))


@pytest.mark.parametrize("variables", [{}, {"shakedown_tuning_profiles": ["quiet"]}], ids=["probe", "tuning"])
def test_a_missing_command_stops_the_first_stage_with_the_fix(from_galaxy, tmp_path, variables):
    log = from_galaxy.play("site", tmp_path / "shared", expect=2, ansible_become=False, **variables)
    assert f"needs version {__version__} of the shakedown command" in log
    assert f"({from_galaxy.python}) is not installed, and shakedown on PATH is not installed" in log
    assert "pip install CHECKOUT" in log
    assert not (tmp_path / "shared").exists()


def test_a_command_of_another_version_is_refused(checkout, tmp_path):
    older = shutil.copytree(checkout / "jobs/shakedown", tmp_path / "older/shakedown") / "__init__.py"
    older.write_text(older.read_text().replace(__version__, "0.0.9"))
    ansible = Ansible(tmp_path)
    ansible("galaxy", "collection", "install", "--offline", checkout)
    (ansible.packages / "older.pth").write_text(str(tmp_path / "older"))
    assert f"({ansible.python}) is version 0.0.9" in ansible.play("site", tmp_path / "shared", expect=2)
    assert not (tmp_path / "shared").exists()


def test_the_wheel_is_the_same_collection_and_needs_nothing_on_path(checkout, tmp_path):
    ansible = Ansible(tmp_path)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", ansible.packages, checkout)
    assert (ansible.packages / "ansible_collections/hpc/shakedown/meta/runtime.yml").exists()
    ansible.assert_lists_the_version()
    ansible.assert_plans_a_campaign(tmp_path / "shared")
