"""The zip files that run on the cluster, where nothing is installed beside them."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from shakedown import pack

IMPORT_ALL = """
import importlib, sys
sys.path.insert(0, sys.argv[1])
for name in sys.argv[2:]:
    print(importlib.import_module(name).__file__)
"""


def oldest_python():
    oldest = shutil.which("python3.9")
    usable = oldest and not subprocess.run([oldest, "-V"], capture_output=True).returncode
    return oldest if usable else sys.executable


@pytest.mark.parametrize("program", [pack.node_program, pack.tuner_program])
def test_every_module_imports_with_only_its_zip_and_the_standard_library(program, tmp_path):
    path = tmp_path / "program.pyz"
    path.write_bytes(program())
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if name != "__main__.py"]
    modules = [name.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for name in files]
    done = subprocess.run(
        [oldest_python(), "-I", "-S", "-c", IMPORT_ALL, path, *modules], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [f"{path}/{name}" for name in files]
