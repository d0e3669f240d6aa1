"""The real applications' workloads at their smoke size, on this machine's Debian packages."""

import functools
import os
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from bench import programs
from bench.programs import value

from shakedown.core import formula
from shakedown.core.run.output import read_output
from shakedown.image.bundles import DIRECTORY, shipped_recipes
from shakedown.spec import workload as workloads

RANKS = 2
PHASES = {
    "lammps": {"pair", "bond", "kspace", "neigh", "comm", "modify"},
    "lammps-weak": {"pair", "bond", "kspace", "neigh", "comm", "modify"},
    "espresso": {"fft", "dense_algebra", "other"},
    "espresso-weak": {"fft", "dense_algebra", "other"},
    "nwchem": {"task_1", "task_2"},
    "nwchem-weak": {"task_1", "task_2"},
    "amg": {"setup", "solve"},
}


def ranks_of(name):
    return 1 if name == "nwchem-weak" else RANKS


def load(name):
    return workloads.load(programs.ROOT / f"jobs/workloads/{name}.yml")


def rhodopsin_files():
    """Downloaded once for each checkout."""
    kept = programs.BUILD / "lammps-source"
    if not kept.exists():
        partial = kept.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [DIRECTORY / "upstream-source.sh", "lammps", "*/bench/*.rhodo*"], cwd=partial, check=True
        )
        partial.rename(kept)
    return kept / "upstream/bench"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    for program in ("lmp", "pw.x", "nwchem.openmpi"):
        assert shutil.which(program), f"{program} is missing; install the packages in apt-packages.txt"
    root = tmp_path_factory.mktemp("applications") / "with a space"
    env = os.environ | {"PREFIX": str(root), "MPI_FAMILY": "openmpi"}
    for bundle, *arguments in (["lammps", rhodopsin_files()], ["espresso"], ["nwchem"]):
        subprocess.run([DIRECTORY / bundle / "install.sh", *arguments], env=env, check=True)
    settings = [f"MPICC={programs.tool('mpicc')}", f"COMMON={programs.SOURCE / 'common'}", "CFLAGS=-O1"]
    programs.make(
        ["install"], programs.BUILD / "amg", *settings, f"PREFIX={root}", source=DIRECTORY / "hypre"
    )
    return root


@dataclass
class Smoke:
    workload: dict
    output: str
    values: dict

    def read(self, **changed):
        return read_output(self.workload, self.output, self.values | changed)


@pytest.fixture(scope="module")
def smoke(prefix, tmp_path_factory):
    @functools.cache
    def run(name):
        workload = load(name)
        values = (
            workload.parameters
            | workload.sizes["smoke"].parameters
            | {"ranks": str(ranks_of(name)), "side": "2"}
        )
        values |= formula.as_words(workload.computed, values)
        command = [word.format_map(values) for word in workload.command]
        env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"} | workload.env
        done = programs.launch(*command, ranks=ranks_of(name), env=env, cwd=tmp_path_factory.mktemp(name))
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr
        return Smoke(workload.model_dump(), done.stdout, values)

    return run


@pytest.mark.parametrize("name", PHASES)
def test_the_smoke_size_gives_its_reference_answer_and_its_phases(smoke, name):
    result = smoke(name).read()
    assert (result.status, result.ranks) == ("ok", ranks_of(name)), result.reason
    assert result.check["passed"]
    assert result.phases.keys() >= PHASES[name]


@pytest.mark.parametrize("name", ["lammps", "lammps-weak", "espresso", "nwchem"])
def test_a_reference_that_is_off_by_more_than_the_tolerance_fails_the_run(smoke, name):
    run = smoke(name)
    tolerance = float(run.workload["check"]["tolerance"].format_map(run.values))
    result = run.read(energy=str(float(run.values["energy"]) + 2.5 * tolerance))
    assert result.status == "failed"
    assert result.reason.startswith("wrong answer")


@pytest.mark.parametrize(("name", "atoms"), [("lammps", 32_000), ("lammps-weak", RANKS * 32_000)])
def test_only_weak_scaling_adds_atoms_with_ranks(smoke, name, atoms):
    assert smoke(name).read().parameters["atoms"] == str(atoms)


def test_weak_scaling_adds_k_points_and_molecules(smoke):
    assert smoke("espresso-weak").read().parameters["k_points"] == str(RANKS)
    one, two = (value(smoke(name).read(), "scf_energy") for name in ("nwchem", "nwchem-weak"))
    assert two == pytest.approx(2 * one, abs=1e-6)


def test_espressos_iterations_lie_within_its_whole_time(smoke):
    result = smoke("espresso").read()
    assert value(result, "iterations") == smoke("espresso").output.count("iteration #")
    assert 0 < value(result, "iteration_time") * value(result, "iterations") < value(result, "time")


@pytest.mark.parametrize(
    ("copies", "sides"), [(1, "1 1 1"), (6, "3 1 2"), (7, "7 1 1"), (80, "5 4 4"), (512, "8 8 8")]
)
def test_rhodopsin_stacks_its_copies_near_to_a_cube(prefix, tmp_path, copies, sides):
    (tmp_path / "lmp").symlink_to(shutil.which("echo"))
    done = subprocess.run(
        [prefix / "bin/rhodopsin", "1", str(copies)], env={"PATH": tmp_path}, capture_output=True
    )
    assert done.stdout.decode().endswith("-var x {} -var y {} -var z {}\n".format(*sides.split()))


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        (["rhodopsin", "10"], "whole numbers from 1"),
        (["rhodopsin", "1e3", "1"], "whole numbers from 1"),
        (["espresso-silicon", "65"], "give 2, 8, 64, 216 or 512"),
        (["espresso-pools", "2", "1"], "8, 64, 216 or 512"),
        (["nwchem-molecule"], "give water, benzene or fullerene"),
    ],
)
def test_a_problem_that_does_not_exist_is_refused_with_the_cure(prefix, command, cure):
    done = subprocess.run([prefix / "bin" / command[0], *command[1:]], capture_output=True, text=True)
    assert done.returncode == 2
    assert cure in done.stderr


def test_what_has_no_build_for_mpich_is_left_out_with_the_reason():
    names = [load(name).bundle for name in [*PHASES, "hpcc"]]
    assert shipped_recipes(names, "openmpi", "apt")[1] == {}
    recipes, lacks = shipped_recipes(names, "mpich", "apt")
    assert recipes.keys() == {"hpcc", "nwchem"}
    assert lacks == dict.fromkeys(
        ["espresso", "hypre", "lammps"], "there is no build of it for the mpich ABI"
    )
