"""Which steps of a build a change repeats. tests/lab/test_rebuild.py runs them."""

import os
import re
import subprocess

import pytest
import sites
from bench import own_workload

from shakedown.core.errors import InputError
from shakedown.image.build import define
from shakedown.spec.site import ImageSettings


class Builder:
    """Takes the place of Apptainer, and notes each definition that it is given."""

    def __init__(self):
        self.built = []

    def build(self, definition, image, *_):
        for script in re.findall(
            r"^%post\n(.*?)(?=^\S|\Z)", definition.read_text(), re.MULTILINE | re.DOTALL
        ):
            subprocess.run(["sh", "-n"], input=script, text=True, check=True)
        for source in re.findall(r"^Bootstrap: localimage\nFrom: (.*)", definition.read_text(), re.MULTILINE):
            assert os.path.exists(source)
        self.built.append(definition.stem)
        image.touch()


def layers(directory, *workloads):
    site = sites.site()
    wanted = ImageSettings(source="docker://debian:12", workloads=list(map(str, workloads)))
    return define("openmpi", site.mpi["openmpi"], site, wanted, directory / "cache")[0]


def test_each_change_gives_a_new_image_and_repeats_only_its_own_steps(tmp_path):
    changes = [
        (("1",), ["shakedown", "packages", "own"]),  # The packages are the toolchain's.
        (("2",), ["own"]),
        (("2", [], "-lm"), ["own"]),
        (("2", ["libfftw3-dev"], "-lm"), ["packages", "packages", "own"]),
        (("3", ["libfftw3-dev"], "-lm"), ["own"]),
    ]
    files = []
    for change, steps in changes:
        found = layers(tmp_path, own_workload.write(tmp_path, *change))
        assert not found.file.exists()
        found.build(builder := Builder(), os.uname().machine)
        assert builder.built == steps
        files.append(found.file)
    assert all(file.exists() for file in [*files, layers(tmp_path).file])
    assert layers(tmp_path, own_workload.write(tmp_path, "1")).file == files[0]


def test_a_source_that_is_saved_during_a_build_is_not_built_under_its_old_name(tmp_path):
    found = layers(tmp_path, own_workload.write(tmp_path, "1"))
    own_workload.write(tmp_path, "2")
    with pytest.raises(InputError, match="src: changed while it was being read"):
        found.build(Builder(), os.uname().machine)
    assert not found.file.exists()


def test_for_another_architecture_one_definition_has_everything(tmp_path):
    found = layers(tmp_path, own_workload.write(tmp_path, "1", ["libfftw3-dev"]))
    with pytest.raises(InputError, match=r"the nodes are riscv64.*shakedown\.def"):
        found.build(Builder(), "riscv64")
    text, (name,) = found.file.with_name("shakedown.def").read_text(), found.own
    assert "localimage" not in text and "make -C /context/src" in text and "libfftw3-dev" in text
    assert f"org.shakedown.bundles {name}\n" in text
    assert (found.file.parent / "context" / name / "mine.c").exists()
