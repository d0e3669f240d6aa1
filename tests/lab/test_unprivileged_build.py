"""Real builds by the user `nobody`, behind a proxy and a mirror. They need root only to become that user."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
import sites
from bench import own_workload
from bench.cluster import checked
from mocks import BEYOND_THE_PROXY, registry, serving

from shakedown.image import conda
from shakedown.image.bootstrap import bootstrap
from shakedown.lab import layout

pytestmark = pytest.mark.extended

NOBODY = 65534
ARCHIVE = "deb.debian.org"
ALONE = {"OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1", "OMPI_MCA_ess_singleton_isolated": "1"}
# The host's files stay as they are: the user's home and subordinate ids hold only in a private namespace.
BECOME = """mount --bind subids /etc/subuid && mount --bind subids /etc/subgid &&
mount --bind passwd /etc/passwd && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@" """


@pytest.fixture
def home():
    if os.geteuid():
        pytest.fail("only root can become another user; run this with `make test-extended`", pytrace=False)
    conda.install(layout.APPTAINER, conda.APPTAINER)
    with tempfile.TemporaryDirectory() as directory:  # pytest's own are closed to other users.
        os.chown(directory, NOBODY, NOBODY)
        yield Path(directory)


def as_nobody(home, *command, given="", **variables):
    env = {
        "HOME": str(home),
        "PATH": f"/usr/bin:/usr/sbin:{layout.APPTAINER}/bin",
        "PYTHONPATH": ":".join(
            path for path in sys.path if "site-packages" in path or path.endswith("/jobs")
        ),
        **variables,
    }
    words = ["unshare", "--mount", "--propagation=private", "sh", "-c", BECOME, "sh", *command]
    return subprocess.run(words, input=given, env=env, cwd=home, capture_output=True, text=True, check=False)


def build(home, subids, **image):
    """Returns the image, and what apt asked the proxy for. The proxy sends it on to Debian's archive."""
    (home / "subids").write_text(subids)
    (home / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\nnobody:x:{NOBODY}:{NOBODY}::{home}:/bin/sh\n")
    pythons = [sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"]
    usable = [
        each
        for each in pythons
        if not as_nobody(home, each, "-c", "import shakedown.deploy.stages").returncode
    ]
    if not usable:
        pytest.skip("the user nobody can't read this checkout or its Python")
    site = sites.site_data(node={"arch": os.uname().machine, "cpu_level": ""})
    site |= {"mpi": {"openmpi": site["mpi"]["openmpi"]}, "images": {}}
    given = {
        "settings": {"directory": "/shared", "image": {"compression": "lz4", **image}},
        "site": base64.b64encode(json.dumps(site).encode()).decode(),
        "cache": str(home / "my cache"),
    }
    with serving(lambda url: url.replace(f"{BEYOND_THE_PROXY}/mirror", f"http://{ARCHIVE}/debian")) as (
        proxy,
        asked,
    ):
        network = {
            "http_proxy": proxy,
            "no_proxy": ARCHIVE,
            "SHAKEDOWN_APT_MIRROR": f"{BEYOND_THE_PROXY}/mirror",
        }
        done = as_nobody(
            home, usable[0], "-m", "shakedown", "stage", "build", given=json.dumps(given), **network
        )
    (file,) = json.loads(checked(done))["files"]
    return Path(file), asked


def assert_works(home, image):
    assert image.stat().st_uid == NOBODY
    checked(as_nobody(home, "apptainer", "build", "--sandbox", "root", image))
    inside = ["apptainer", "exec", "--userns", "root"]
    assert "openmpi-bin\t" in checked(as_nobody(home, *inside, "cat", "/opt/shakedown/packages.tsv"))
    assert '"passed":true' in checked(as_nobody(home, *inside, "cg", "--cells", "16x16x16", **ALONE))


def assert_adds_a_program(home, image, subids, **settings):
    own = own_workload.write(home, "7", ["zlib1g-dev"], "-lz")
    added, _ = build(home, subids, workloads=[str(own)], **settings)
    assert added.parent.parent == image.parent
    checked(as_nobody(home, "apptainer", "build", "--sandbox", "added", added))
    assert "edition 7 " in checked(as_nobody(home, "apptainer", "exec", "--userns", "added", "mine", **ALONE))


def test_with_subordinate_ids_a_user_builds_without_any_registry(home):
    if not shutil.which("newuidmap"):
        pytest.skip("the package uidmap is not installed")
    image, asked = build(home, "nobody:300000:65536\n")
    assert any("/openmpi-bin_" in url for url in asked)
    assert "Bootstrap: docker" not in image.with_name("shakedown.def").read_text()
    assert_works(home, image)
    assert_adds_a_program(home, image, "nobody:300000:65536\n")


def test_without_them_a_user_builds_from_a_registry(home):
    def as_in_a_registry(entry):
        return None if entry.name == "./etc/apt/sources.list" else entry

    with tarfile.open(fileobj=(layer := io.BytesIO()), mode="w") as tar:
        tar.add(bootstrap(layout.ROOTS, "bookworm", ["apt"]), ".", filter=as_in_a_registry)
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]
    with serving(registry(layer.getvalue(), architecture)) as (address, pulled):
        source = address.replace("http", "docker") + "/debian:12"
        image, asked = build(home, "", source=source)
        assert_adds_a_program(home, image, "", source=source)
    assert any("/blobs/" in path for path in pulled) and any("/openmpi-bin_" in url for url in asked)
    assert "root-mapped namespace" in image.with_name("build.log").read_text()
    assert_works(home, image)
