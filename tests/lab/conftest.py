"""These tests start the lab afresh, deploy to it as its ordinary user, and stop it.

With SHAKEDOWN_KEEP_LAB=1 they use a lab and a deployment that are there, and leave them.
"""

import os

import pytest
from bench.cluster import Deployment, checked, on_node

from shakedown.lab import control, namespaces

KEEP = bool(os.environ.get("SHAKEDOWN_KEEP_LAB"))


@pytest.fixture(scope="session")
def lab():
    if os.geteuid():
        pytest.fail("the lab needs root; run these tests with `make test`", pytrace=False)
    if not KEEP:
        control.down()
    namespaces.up(2, 1, "bookworm", print)
    yield
    if not KEEP:
        control.down()


@pytest.fixture(scope="session")
def deployed(lab):
    """The whole of site.yml, into a directory whose name has a space."""
    deployment = Deployment("test site", shakedown_studies=["demo"])
    if not (KEEP and (deployment.directory / "site.json").exists()):
        deployment.wipe()
        deployment.output = checked(deployment.play("site"))
    return deployment


@pytest.fixture(scope="session")
def with_applications(lab):
    """A deployment whose image has every bundle."""
    bundles = ["cp2k", "espresso", "fio", "gromacs", "hpcc", "hypre", "lammps", "nwchem", "openfoam"]
    image = {"bundles": bundles, "compression": "zstd"}
    deployment = Deployment("applications site", shakedown_image=image, shakedown_studies=[])
    if not (KEEP and (deployment.directory / "site.json").exists()):
        deployment.wipe()
        checked(deployment.play("probe", "image"))
    return deployment


@pytest.fixture(autouse=True)
def no_job_is_left(request):
    yield
    if "lab" in request.fixturenames and control.state():
        on_node("scancel", "--me")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("last") is not None)
