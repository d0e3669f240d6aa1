"""A user with no root, no internet and no SSH to the nodes installs on the login node, and gets to a result."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from hashlib import sha256
from pathlib import Path

import pytest
from bench.cluster import Deployment, checked, on_node, shell
from licences import assert_has_licences
from mocks import serving

from shakedown.lab import layout
from shakedown.paths import ROOT

HOME = layout.SHARED / "home"
PIP = [sys.executable, "-m", "pip", "--quiet"]
NO_MONITORING = [f"--set={name}_download=false" for name in ("prometheus", "node_exporter", "grafana")]


class User:
    """`python` is the command that runs the installed Shakedown's Python on the head."""

    def __init__(self, project, *python, **settings):
        self.project, self.python, self.shared = project, ["env", "LANG=C.UTF-8", *python], project / "shared"
        self.settings = {
            "shakedown_studies": [{"study": "first.yml", "size": "smoke", "repeats": 2}],
            **settings,
        }

    def shakedown(self, *arguments):
        return shell(*self.python, "-m", "shakedown", *arguments)

    def play(self, name, *options):
        inventory = ["-i", self.project / "hosts.yml", "-e", json.dumps(self.settings)]
        return on_node(
            *self.python, "-m", "ansible", "playbook", *inventory, *options, f"hpc.shakedown.{name}"
        )

    def get_a_verdict(self):
        (script,) = re.findall(r"sbatch '(.*\.sbatch)'", checked(self.play("site")))
        shell("sbatch", script)
        campaign = Path(script).parent
        assert "8 ok" in self.shakedown("status", "--watch", "--interval", "1", campaign)
        verdicts = json.loads(self.shakedown("compare", campaign, "--format", "json"))
        assert {each["level"] for each in verdicts} == {"auto"}
        return campaign


@pytest.fixture
def place(lab):
    directory = HOME / "my work"
    shutil.rmtree(directory, ignore_errors=True)
    shell("mkdir", directory)
    yield directory
    shutil.rmtree(directory)


@pytest.fixture(scope="module")
def probed(lab):
    """A probe.json, of a site that has no image yet."""
    deployment = Deployment("only probed")
    deployment.wipe()
    checked(deployment.play("probe"))
    return deployment.directory / "probe.json"


def on_host(*command, **options):
    return checked(subprocess.run(command, capture_output=True, text=True, check=False, **options))


def bundle(out, *options, **how):
    command = [sys.executable, "-m", "shakedown", "bundle", f"--set=shakedown_cache_dir={layout.HOME}"]
    return on_host(*command, "--out", out, *options, **how)


def install(archive):
    shell("tar", "-xf", archive, "-C", archive.parent)
    return on_node("sh", archive.parent / "shakedown-kit/install.sh")


def install_by_pip(source, target):
    on_host(
        *PIP,
        "install",
        "--python-version=3.11",
        "--only-binary=:all:",
        "--no-compile",
        "--target",
        target,
        source,
    )
    return [f"PYTHONPATH={target}", "python3"]


def test_from_a_kit_to_a_verdict_without_internet(probed, place):
    assert not shell("ip", "route", "show", "default")
    archive, damaged = place / "kit.tar", place / "damaged/kit.tar"
    said = bundle(archive, "--site", probed, *NO_MONITORING)
    content = bytearray(archive.read_bytes())
    assert sha256(content).hexdigest() in said

    with tarfile.open(archive) as tar:
        (image,) = [entry for entry in tar if entry.name.endswith(".sif")]
    content[image.offset_data + image.size // 2] ^= 1
    shell("mkdir", damaged.parent)
    damaged.write_bytes(content)
    refused = install(damaged)
    assert refused.returncode == 2 and f"{Path(image.name).name}: FAILED" in refused.stderr
    assert not (damaged.parent / "shakedown-kit/env").exists()

    checked(install(archive))
    user = User(place / "my bench", place / "shakedown-kit/env/bin/python")
    assert "hpc.shakedown.site" in shell(place / "shakedown-kit/env/bin/shakedown", "init", user.project)
    user.get_a_verdict()

    (deployed,) = json.loads((user.shared / "site.json").read_text())["images"].values()
    assert Path(deployed["path"]).name == Path(image.name).name
    assert_has_licences(json.loads((user.shared / "site.json").read_text()))


@pytest.mark.extended
def test_a_kit_without_a_site_brings_its_python_and_is_enough_to_probe(place):
    kit = place / "shakedown-kit"
    bundle(place / "first.tar", "--python=3.12", "--with-python")
    checked(install(place / "first.tar"))
    assert (kit / "env/bin/python").resolve() == kit / "python/bin/python3.12"
    user = User(place / "my bench", kit / "env/bin/python")
    user.shakedown("init", user.project)
    assert "the kit holds no image" in user.play("site").stdout
    login = json.loads((user.shared / "probe.json").read_text())["login"]
    assert login["pythons"] == {"3.11": "/usr/bin/python3.11"}


@pytest.mark.extended
def test_a_kit_brings_prometheus_and_removal_leaves_only_data(probed, place):
    """The kit is made by an installed Shakedown, which has no checkout to build its wheel from."""
    on_host(*PIP, "install", "--no-deps", "--no-compile", "--target", place / "connected", ROOT)
    shell("cp", "-Rs", "/usr/bin", place / "bin")
    (
        place / "bin/prometheus"
    ).unlink()  # So the head has none, and its own stands in for the makers' release.
    shell("cp", "/usr/bin/prometheus", place)
    with tarfile.open(fileobj=(release := io.BytesIO()), mode="w:gz", compresslevel=1) as tar:
        tar.add(place / "prometheus", "release/prometheus")
    pinned = dict.fromkeys(("amd64", "arm64"), sha256(release.getvalue()).hexdigest())
    with serving(lambda _: release.getvalue()) as (mirror, _):
        options = [f"--set=prometheus_release_url={mirror}", f"--set=prometheus_sha256={json.dumps(pinned)}"]
        options += ["--set=prometheus_version=0.0.0", *NO_MONITORING[1:], "--site", probed]
        bundle(
            place / "kit.tar", *options, env=os.environ | {"PYTHONPATH": str(place / "connected")}, cwd=place
        )
    next(layout.HOME.glob("prometheus-0.0.0.*")).unlink()
    checked(install(place / "kit.tar"))

    user = User(place / "my bench", f"PATH={place}/bin", place / "shakedown-kit/env/bin/python")
    user.settings |= {"prometheus_version": "0.0.0", "prometheus_sha256": pinned, "grafana_download": False}
    user.settings |= {"prometheus_port": 19090, "results_exporter_port": 19464}
    user.shakedown("init", user.project)
    hosts = user.project / "hosts.yml"
    hosts.write_text(
        hosts.read_text().replace("monitoring:\n  hosts: {}", "monitoring:\n  hosts: {this-node: }")
    )
    try:
        assert "Prometheus is at" in checked(user.play("monitoring"))  # With no stage before it.
        assert list(user.shared.glob("monitoring/programs/prometheus-0.0.0.*/prometheus"))
        (user.shared / "bin/mine").touch()
    finally:
        checked(user.play("remove"))
    left = {str(path.relative_to(user.shared)) for path in user.shared.rglob("*") if path.is_file()}
    data = {name for name in left if name.startswith("monitoring/prometheus-data/")}
    assert data and left - data == {"bin/mine", "monitoring/secrets/grafana-admin"}


@pytest.mark.extended
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_from_a_wheel_or_a_git_url_to_a_verdict_and_back_to_nothing(deployed, place, source):
    if source == "wheel":
        on_host(*PIP, "wheel", "--no-deps", "--wheel-dir", place, ROOT)
        (address,) = place.glob("*.whl")
        assert not any(name.endswith(".sif") for name in zipfile.ZipFile(address).namelist())
    else:  # A repository of the tree as it stands, committed or not.
        git = ["git", f"--git-dir={place}/origin", f"--work-tree={ROOT}", "-c", "user.name=test"]
        on_host("git", "init", "--bare", place / "origin")
        on_host(*git, "add", "--all", cwd=ROOT)
        on_host(*git, "-c", "user.email=test@example.org", "commit", "--message=Snapshot")
        address = "git+" + (place / "origin").as_uri()
    (image,) = deployed.site["images"].values()  # The head has nothing to build from.
    supplied = {"default": {"image": image["path"]}}
    user = User(place / "my bench", *install_by_pip(address, place / "installed"), shakedown_mpi=supplied)
    user.shakedown("init", user.project)
    checked(user.play("site", "--check"))
    assert not user.shared.exists()

    campaign = user.get_a_verdict()
    assert "0 problems" in user.shakedown("doctor", "--site", user.shared / "site.json")
    assert "changed=0" in checked(user.play("site", "--check"))
    checked(user.play("remove"))
    assert os.listdir(user.shared) == ["campaigns"]
    user.shakedown("report", campaign)
