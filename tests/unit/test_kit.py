"""The offline kit: whom it is for, what goes into it, and what its installer refuses."""

import hashlib
import importlib.metadata
import os
import subprocess
import sys
import zipfile

import pytest
import sites
from mocks import BEYOND_THE_PROXY, serving

from shakedown.cli.bundle import bundle_command
from shakedown.core.errors import InputError
from shakedown.core.integrity import sha256
from shakedown.image import conda
from shakedown.image.build import fit
from shakedown.image.mirror import apt_sources
from shakedown.kit import archive, assemble, manifest, programs, settings, wheels
from shakedown.kit.target import Target, choose
from shakedown.node.probe import login
from shakedown.spec.site import Settings

OURS = f"3.{sys.version_info.minor}"


def probed(**pythons):
    login = {"arch": "aarch64", "glibc": "2.28", "pythons": {f"3.{v[1:]}": p for v, p in pythons.items()}}
    return sites.site(login=login)


def make_wheel(directory, name, tag="py3-none-any", needs=(), version="1"):
    path = directory / f"{name}-{version}-{tag}.whl"
    metadata = [
        f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}",
        *map("Requires-Dist: {}".format, needs),
    ]
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(metadata))
        wheel.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}")
        wheel.writestr(f"{name}-{version}.dist-info/RECORD", "")
    return path


@pytest.mark.parametrize(
    ("site", "python", "with_python", "expected"),
    [
        (probed(v99="/opt/p", v98="/opt/q"), "", False, Target("aarch64", "2.28", "3.98", False, "/opt/q")),
        (probed(), "", False, Target("aarch64", "2.28", OURS, True)),
        (probed(), "3.97", False, Target("aarch64", "2.28", "3.97", False)),
        (probed(v99="/opt/p"), "3.99", True, Target("aarch64", "2.28", "3.99", True)),
        (sites.site(node={"glibc": "2.31"}), "", False, Target("x86_64", "2.31", OURS, True)),
        (None, "", False, Target("x86_64", "2.28", OURS, True)),
    ],
)
def test_a_kit_is_for_the_login_node_and_brings_a_python_if_that_has_none(
    site, python, with_python, expected
):
    assert choose(site, "", python, with_python) == expected


def test_the_probe_names_only_pythons_that_run_and_are_new_enough(tmp_path, monkeypatch):
    for name, says in {
        "python3.98": "3.98",
        "python3.97": "",
        "python3.10": "3.10",
        "python3.96": "3.9",
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho {says}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"/missing:{tmp_path}")
    found = {version: path for version, path in login.survey()["pythons"].items() if "/usr/bin" not in path}
    assert found == {"3.98": str(tmp_path / "python3.98")}


def test_wheels_fit_the_target_and_not_this_machine(tmp_path, monkeypatch):
    (index := tmp_path / "index").mkdir()
    (kit := tmp_path / "kit").mkdir()
    fitting = [
        make_wheel(index, "core", "cp398-cp398-manylinux_2_24_aarch64"),
        make_wheel(index, "shim", "py3-none-manylinux2014_aarch64"),
        make_wheel(kit, "app", needs=["core", "shim; python_version == '3.98'", "absent; extra == 'dev'"]),
    ]
    make_wheel(index, "core", "cp398-cp398-manylinux_2_34_aarch64", version="2")
    make_wheel(index, "core", "cp398-cp398-manylinux_2_24_x86_64", version="3")
    make_wheel(index, "core", "cp311-cp311-manylinux_2_24_aarch64", version="4")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", index.as_uri())
    wheels.download(fitting[-1], Target("aarch64", "2.28", "3.98", False), tmp_path / "log")
    assert set(os.listdir(kit)) == {wheel.name for wheel in fitting}


def test_an_installed_distribution_becomes_its_wheel_again(tmp_path):
    with zipfile.ZipFile(wheels.repack(importlib.metadata.distribution("click"), tmp_path)) as wheel:
        names = {name.replace(".dist-info", "").split("/", 1)[1] for name in wheel.namelist()}
        (record,) = [wheel.read(name).decode() for name in wheel.namelist() if name.endswith("/RECORD")]
        assert [line.split(",")[0] for line in record.splitlines()] == wheel.namelist()
    assert {"core.py", "METADATA", "WHEEL"} <= names and "INSTALLER" not in names
    assert not any(name.endswith(".pyc") for name in names)


def test_settings_come_from_the_site_then_from_set():
    site = sites.site(image_settings={"bundles": ["lammps"], "compression": "zstd"})
    wanted = settings.read(site, ["shakedown_image={bundles: [nwchem]}", "prometheus_version=3.10"])
    assert (wanted.image.bundles, wanted.image.compression) == (["nwchem"], "zstd")
    assert wanted.releases["prometheus"].release_url.endswith("/download/v3.10")
    assert settings.read(sites.site(), []).image.bundles == ["hpcc", "ports"]


def test_a_monitoring_program_comes_through_the_proxy_once_and_must_match_its_checksum(tmp_path, monkeypatch):
    pinned = {"arm64": hashlib.sha256(b"real").hexdigest()}
    release = settings.Release(download=True, version="1", release_url=BEYOND_THE_PROXY, sha256=pinned)
    answers = [None, b"forged", b"real"]
    with serving(lambda _: answers.pop(0)) as (proxy, asked):
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(programs.Unobtainable, match=r"404.*grafana_release_url"):
            programs.fetch("grafana", release, "aarch64", tmp_path)
        with pytest.raises(InputError, match="checksum is not the one in grafana_sha256"):
            programs.fetch("grafana", release, "aarch64", tmp_path)
        assert not os.listdir(tmp_path)
        for _ in range(2):
            assert programs.fetch("grafana", release, "aarch64", tmp_path).read_bytes() == b"real"
    assert asked == [f"{BEYOND_THE_PROXY}/grafana-1.linux-arm64.tar.gz"] * 3


def test_conda_packages_are_sought_on_the_mirror_through_the_proxy(tmp_path, monkeypatch):
    with serving(lambda _: None) as (proxy, asked):
        variables = {"http_proxy": proxy, "HTTP_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""}
        variables |= {"SHAKEDOWN_CONDA_MIRROR": f"{BEYOND_THE_PROXY}/forge", "XDG_CACHE_HOME": str(tmp_path)}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(InputError, match=r"(?s)can't install python.*SHAKEDOWN_CONDA_MIRROR"):
            conda.install_for(tmp_path / "python", "python", "linux-aarch64", "2.28")
    assert asked and all(url.startswith(f"{BEYOND_THE_PROXY}/forge/") for url in asked)


def test_an_apt_mirror_is_addresses_or_whole_lines(monkeypatch):
    monkeypatch.setenv("SHAKEDOWN_APT_MIRROR", "http://a/debian\ndeb http://b/security trixie-security main")
    assert apt_sources("trixie") == [
        "deb http://a/debian trixie main",
        "deb http://b/security trixie-security main",
    ]
    assert "deb http://a/debian-security trixie-security main" in apt_sources("trixie", with_updates=True)
    monkeypatch.setenv("SHAKEDOWN_APT_MIRROR", "mirror.example.org")
    with pytest.raises(InputError, match=r"SHAKEDOWN_APT_MIRROR.*is no address"):
        apt_sources("trixie")


def offer(tmp_path, site, **changes):
    return {
        tmp_path / name: image.model_copy(update={"sha256": str(number) * 64, **changes})
        for number, (name, image) in enumerate(site.images.items())
    }


def test_each_mpi_gets_the_kits_image_of_its_abi_and_nothing_is_built(tmp_path):
    site = sites.site(directory="/elsewhere")
    offered, site.images = offer(tmp_path, site, bundles=["hpcc"]), {}
    built = fit(
        site, Settings(directory="/elsewhere", image={"bundles": ["hpcc", "lammps"]}), tmp_path, offered
    )
    images = {name: site.images[stack.image] for name, stack in site.mpi.items()}
    assert {name: image.family for name, image in images.items()} == {"openmpi": "openmpi", "intel": "mpich"}
    assert built.files[str(tmp_path / "mpich")] == f"/elsewhere/images/{images['intel'].sha256}.sif"
    assert list(images["intel"].lacks) == ["lammps"] and os.listdir(tmp_path) == ["build.lock"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"cpu": "x86-64-v4"}, "nodes are x86-64-v3, and the image is built for x86-64-v4"),
        ({"cpu": "armv8-a"}, "built for armv8-a"),
        ({"family": "mpich", "cpu": "generic"}, "built for the mpich ABI"),
        (None, "the kit holds no image"),
    ],
)
def test_a_kit_for_another_cluster_is_refused_with_the_cure(tmp_path, changes, reason):
    site = sites.site(node={"cpu_level": "x86-64-v3"})
    with pytest.raises(InputError, match=f"(?s){reason}.*shakedown bundle --site"):
        fit(
            site, Settings(directory="/shared"), tmp_path, offer(tmp_path, site, **changes) if changes else {}
        )


def test_a_site_files_text_does_not_reach_the_definition(tmp_path):
    site = sites.site(node={"cpu_level": "x86-64\n%setup"})
    with pytest.raises(InputError, match=r"node\.cpu_level.*is no CPU"):
        fit(site, Settings(directory="/shared"), tmp_path)


def unpacked(tmp_path, damage=lambda data: data, **changes):
    """A small kit, as its user has it."""
    target = Target(
        **{"arch": os.uname().machine, "glibc": "2.17", "python": "3.98"} | changes, carries_python=False
    )
    (payload := tmp_path / "payload").write_bytes(b"payload " * 1000)
    image = (
        sites.site().images["openmpi"].model_copy(update={"path": "images/a.sif", "sha256": sha256(payload)})
    )
    texts = assemble.texts(target, manifest.Manifest(format=1, version="1", images=[image]), [])
    archive.write(
        tmp_path / "kit.tar", texts, {"images/a.sif": payload, "wheels/hpc_shakedown-1.whl": payload}
    )
    subprocess.run(
        ["tar", "-x"], input=damage((tmp_path / "kit.tar").read_bytes()), cwd=tmp_path, capture_output=True
    )
    return tmp_path / archive.TOP


def refusal(kit):
    done = subprocess.run(["sh", kit / "install.sh"], capture_output=True, text=True)
    assert done.returncode == 2 and not (kit / "env").exists()
    return done.stderr


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda data: data.replace(b"payload", b"paylord", 1), "images/a.sif"),
        (lambda data: data.replace(b"glibc=2.17", b"glibc=2.16"), "target.sh"),
        (lambda data: data[: data.rindex(b"payload")], "wheels/hpc_shakedown-1.whl"),
    ],
)
def test_a_damaged_archive_is_refused_before_anything_is_installed(tmp_path, damage, named):
    said = refusal(unpacked(tmp_path, damage))
    assert named in said and "is damaged" in said


def test_a_wheel_that_is_not_listed_is_refused(tmp_path):
    kit = unpacked(tmp_path)
    (kit / "wheels/extra.whl").touch()
    assert "does not list wheels/extra.whl" in refusal(kit)


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"arch": "riscv64"}, "is for riscv64"),
        ({"glibc": "2.100"}, "needs glibc 2.100"),
        ({"python_path": "/it's $(not) here"}, "Python 3.98, which is none of: /it's $(not) here"),
    ],
)
def test_a_sound_kit_on_the_wrong_machine_says_what_it_needs(tmp_path, changes, told):
    assert told in refusal(unpacked(tmp_path, **changes))


def test_an_image_that_changed_after_the_install_is_not_deployed(tmp_path):
    kit = unpacked(tmp_path)
    assert list(manifest.images(kit)) == [kit / "images/a.sif"]
    (kit / "images/a.sif").write_text("other")
    with pytest.raises(InputError, match=r"a\.sif: is missing or damaged"):
        manifest.images(kit)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--out", "mine"], "mine: exists, and is kept"),
        (["--out", "no/kit.tar"], "no is no directory"),
        (["--site", "mine"], "mine: is not JSON"),
        (["--add", "absent.yml"], "--add absent.yml: there is no such file"),
        (["--image", "mine"], "give --site too"),
        (["--python", "3.9"], "3.11 or later"),
        (["--arch", "arm64"], "did you mean 'aarch64'"),
        (["--set", "grafana_dowload=false"], "did you mean 'grafana_download'"),
        (["--set", "grafana_download=maybe"], "download: should be a valid boolean"),
        (["--set", "shakedown_image={bundels: [hpcc]}"], "did you mean 'bundles'"),
        (["--set", "shakedown_image={"], "is not YAML"),
    ],
)
def test_bad_input_is_named_before_any_work(tmp_path, monkeypatch, arguments, told):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").write_text("mine")
    with pytest.raises(InputError) as refused:
        bundle_command(["--set", "shakedown_cache_dir=cache", *arguments], standalone_mode=False)
    assert told in str(refused.value) and os.listdir(tmp_path) == ["mine"]
