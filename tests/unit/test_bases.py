"""Which image fits a host's MPI, and the definition that builds it."""

import re
import subprocess

import pytest
import sites

from shakedown.core.errors import InputError
from shakedown.image.bases import bases, choose_base, choose_model
from shakedown.image.bundles import BuildRecipe
from shakedown.image.definition import Definition
from shakedown.spec.site import Stack

TITLES = {"openmpi": "Open MPI", "mpich": "MPICH", "intel": "Intel MPI"}


def stack(family="openmpi", version="4.1.4", ucx="1.13.1", **fields):
    usual = {
        "packaged": True,
        "transports": ["ucx"],
        "glibc_needed": "2.34",
        "glibc_needed_by": "libucs.so.0",
    }
    title = f"{TITLES[family]} {version}"
    return Stack(family=family, version=version, ucx=ucx, title=title, library="libmpi", **usual | fields)


def image(base="bookworm", family="openmpi"):
    held = bases()[base]
    fields = {"mpi_version": held.mpi[family].version + ".1", "ucx_version": held.ucx, "glibc": held.glibc}
    return sites.site().images[family].model_copy(update={"base": base, **fields})


@pytest.mark.parametrize(
    ("host", "base", "model"),
    [
        pytest.param(stack(), "bookworm", "hybrid", id="Debian 12"),
        pytest.param(
            stack(version="5.0.7", ucx="1.18.1", glibc_needed="2.38"), "trixie", "hybrid", id="Debian 13"
        ),
        pytest.param(stack(version="4.1.6", ucx="1.16.0"), "noble", "hybrid", id="Ubuntu 24.04"),
        pytest.param(stack("mpich", "4.0.2"), "bookworm", "hybrid", id="Debian's MPICH"),
        pytest.param(stack(version="4.1.1", ucx="1.15.0"), "bookworm", "bind", id="RHEL 9, another UCX"),
        pytest.param(
            stack("mpich", "4.0.2", "", transports=["ofi"]), "bookworm", "bind", id="MPICH on libfabric"
        ),
        pytest.param(stack(packaged=False), "bookworm", "bind", id="a module of the same version"),
        pytest.param(stack(model="bind"), "bookworm", "bind", id="bind asked for"),
        pytest.param(stack(version="5.0.3", packaged=False), "bookworm", "bind", id="4 runs on 5"),
        pytest.param(stack("intel", "2021.13", packaged=False), "bookworm", "bind", id="Intel MPI"),
        pytest.param(stack(packaged=False, glibc_needed="2.36"), "bookworm", "bind", id="the same glibc"),
        pytest.param(stack(packaged=False, glibc_needed="2.4"), "bookworm", "bind", id="glibc by number"),
        pytest.param(
            stack(packaged=False, glibc_needed="2.38"), "noble", "bind", id="newer glibc, but not 5"
        ),
    ],
)
def test_the_base_and_the_model_that_fit(host, base, model):
    assert choose_base("m", host, "") == base
    assert choose_model("m", host, image(base, "openmpi" if host.family == "openmpi" else "mpich")) == model


@pytest.mark.parametrize(
    ("host", "base", "sides"),
    [
        (stack(packaged=False), "trixie", ["Open MPI 4.1.4", "later Open MPI 5.0"]),
        (
            stack(packaged=False, glibc_needed="2.38"),
            "bookworm",
            ["libucs.so.0 needs glibc 2.38", "has 2.36"],
        ),
        (stack(version="5.0.7", model="hybrid"), "bookworm", ["Open MPI 5.0.7", "openmpi 4.1"]),
        (stack(ucx="1.17.0", model="hybrid"), "bookworm", ["UCX 1.17.0", "UCX 1.13"]),
        (stack(ucx="", model="hybrid"), "el9", ["only for binding"]),
        (stack(ucx="", glibc_needed="2.36"), "el9", ["needs glibc 2.36", "has 2.34"]),
    ],
)
def test_a_refusal_names_both_sides_and_the_cure_before_a_build_and_after(host, base, sides):
    for choose in (lambda: choose_base("m", host, base), lambda: choose_model("m", host, image(base))):
        with pytest.raises(InputError) as refusal:
            choose()
        for words in ("shakedown_mpi.m", *sides, "Remove its `model`"):
            assert words in str(refusal.value)


def test_a_supplied_image_of_the_other_abi_is_refused():
    with pytest.raises(InputError, match=r"host has Intel MPI 2021\.13.*built for the openmpi ABI"):
        choose_model("m", stack("intel", "2021.13"), image())


def test_a_glibc_newer_than_every_base_is_refused_for_each():
    with pytest.raises(InputError, match=r"(?s)Debian 12.*Debian 13.*Ubuntu 24\.04"):
        choose_base("m", stack(packaged=False, glibc_needed="2.99"), "")


def test_el9_is_chosen_only_by_name_and_always_binds():
    host = stack(version="4.1.1", ucx="")
    assert (choose_base("m", host, ""), choose_base("m", host, "el9")) == ("bookworm", "el9")
    assert choose_model("m", host, image("el9")) == "bind"


def test_an_unknown_base_gets_a_suggestion():
    with pytest.raises(InputError, match=r"unknown base 'trixy'.*trixie"):
        choose_base("m", stack(), "trixy")


@pytest.mark.parametrize("family", ["openmpi", "mpich"])
@pytest.mark.parametrize("name", bases())
def test_a_definition_builds_in_one_stage_and_ships_no_compiler(name, family):
    base = bases()[name]
    text = Definition(name, family, "x86-64-v3", {}).text(base.source, base.source)
    _, build, final = text.split("Bootstrap: docker\n")
    assert re.findall(r"^(?:Stage: |%)(.*)", text, re.MULTILINE) == [
        *("build", "files", "post"),
        *("final", "files from build", "post", "environment", "labels"),
    ]
    assert f"MPICC={base.mpi[family].mpicc} " in build and "ARCH=-march=x86-64-v3 " in build
    installed = [
        set(re.search(r"(?:dnf|apt-get) install (.*)", stage)[1].split()) for stage in (build, final)
    ]
    assert installed[0] >= {"gcc", *base.mpi[family].build_packages}
    assert installed[1] >= set(base.mpi[family].packages) and "gcc" not in installed[1]
    assert ("dnf " in text, "apt-get " in text) == (name == "el9", name != "el9")
    assert f"org.shakedown.base {name}\n" in final and f"org.shakedown.family {family}\n" in final
    for script in re.findall(r"^%post\n(.*?)^(?=\S)", text, re.MULTILINE | re.DOTALL):
        subprocess.run(["sh", "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize("family", ["openmpi", "mpich"])
def test_el9_finds_its_mpi_outside_the_usual_paths(family):
    text = Definition("el9", family, "generic", {}).text("docker://almalinux:9", "docker://almalinux:9")
    assert f"MPICC=/usr/lib64/{family}/bin/mpicc" in text and f" {family}-devel" in text
    assert text.count(f"LD_LIBRARY_PATH=/usr/lib64/{family}/lib") == 2
    assert "-march" not in text


def test_a_bundle_adds_its_packages_and_changes_the_digest():
    recipe = BuildRecipe(packages=["libfoo1"], build_packages=["libfoo-dev"], build="make")
    plain, bundled = (
        Definition("bookworm", "openmpi", "generic", recipes) for recipes in ({}, {"foo": recipe})
    )
    _, build, final = bundled.text("/build", "/final").split("Bootstrap: localimage\n")
    assert "libfoo-dev" in build and "libfoo-dev" not in final and "libfoo1" in final
    assert plain.digest() != bundled.digest()
