"""GROMACS, CP2K and OpenFOAM at their smoke sizes, on this machine's Debian packages."""

import itertools
import os
import subprocess

import numpy as np
import pytest
from bench import programs
from bench.programs import value
from scipy.special import erfc

from shakedown.core import formula
from shakedown.core.parsers import parse
from shakedown.core.run.output import read_output
from shakedown.image.bundles import DIRECTORY
from shakedown.spec import catalog

pytestmark = pytest.mark.extended  # Their packages take 900 MB.

PHASES = {
    "gromacs": {"force", "pme_mesh", "neighbor_search", "constraints"},
    "cp2k": {"grids", "fft", "sparse_algebra", "other"},
    "openfoam": {"first_step", "later_steps"},
}
# A file that the preparation writes, a text in it, and a slightly wrong one.
SPOILED = {
    "gromacs": ("topol.top", "0.650194", "0.663"),
    "cp2k": ("atoms.inc", "O 0.795000", "O 0.840000"),
    "openfoam": ("constant/transportProperties", "] 0.40", "] 0.45"),
}


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    root = tmp_path_factory.mktemp("codes") / "with a space"
    for bundle in PHASES:
        subprocess.run(
            [DIRECTORY / bundle / "install.sh"], env=os.environ | {"PREFIX": str(root)}, check=True
        )
    return {"PATH": f"{root}/bin:{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture
def case(tmp_path):
    (tmp_path / "a case").mkdir()
    return tmp_path / "a case"


def prepare(env, directory, *words):
    subprocess.run(words, cwd=directory, env=os.environ | env, check=True, capture_output=True)


def smoke(env, directory, name, ranks, spoil=None, **changed):
    workload = catalog.find_workload(name)
    values = workload.parameters | workload.sizes["smoke"].parameters | {"ranks": str(ranks), **changed}
    values |= formula.as_words(workload.computed, values)
    prepare(env, directory, *(word.format_map(values) for word in workload.prepare))
    if spoil:
        text = (directory / spoil[0]).read_text()
        assert spoil[1] in text
        (directory / spoil[0]).write_text(text.replace(*spoil[1:]))
        if name == "gromacs":
            prepare(env, directory, "sh", "-c", "gmx grompp -c topol.tpr -o new.tpr && mv new.tpr topol.tpr")
    done = programs.launch(*workload.command, ranks=ranks, env=env, cwd=directory)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    written = (directory / workload.output_file).read_text() if workload.output_file else ""
    return read_output(workload.as_dict(), f"{done.stdout}{done.stderr}\n{written}", values)


@pytest.mark.parametrize(("form", "ranks"), [("", 1), ("", 3), ("-weak", 1), ("-weak", 4)])
@pytest.mark.parametrize("name", PHASES)
def test_it_gives_its_reference_answer_and_its_phases(env, case, name, form, ranks):
    result = smoke(env, case, name + form, ranks)
    assert (result.status, result.ranks, result.check["passed"]) == ("ok", ranks, True), result.reason
    assert result.phases.keys() >= PHASES[name] or "coarse-clock" in result.flags
    if atoms := {"gromacs": 5184, "cp2k": 24}.get(name):
        assert result.parameters["atoms"] == str(atoms * (ranks if form else 1))


@pytest.mark.parametrize("name", PHASES)
def test_a_spoiled_input_fails_the_check(env, tmp_path, name):
    result = smoke(env, tmp_path, name, 2, SPOILED[name])
    assert result.status == "failed" and result.reason.startswith("wrong answer")


def test_gromacs_sums_the_most_copies_that_a_rank_may_have_finely_enough(env, tmp_path):
    assert smoke(env, tmp_path, "gromacs", 1, copies="16").status == "ok"


def test_gromacs_reference_is_an_ewald_sum_and_the_kinetic_energy_at_the_start():
    side, alpha, reach = 0.624, 4.0, 3
    lattice = [
        "awk",
        *(f"-v{each}" for each in ("nx=1", "ny=1", "nz=1", "bond=0.1", f"side={side}")),
        "-f",
        DIRECTORY / "ice.awk",
    ]
    places = np.array(subprocess.check_output(lattice).split(), float).reshape(-1, 3)
    charges, molecule = np.tile([-0.8476, 0.4238, 0.4238], 8), np.arange(24) // 3
    cells = np.array(list(itertools.product(range(-reach, reach + 1), repeat=3)))
    apart = np.linalg.norm(places[:, None, None] - places[None, :, None] + side * cells, axis=-1)
    bonded = (molecule[:, None, None] == molecule[None, :, None]) & ~cells.any(axis=1)
    safe, products = np.where(apart > 0, apart, 1), np.outer(charges, charges)[..., None]
    near = (products * (erfc(alpha * safe) - bonded) / safe)[apart > 0].sum() / 2
    waves = 2 * np.pi / side * np.array([k for k in itertools.product(range(-6, 7), repeat=3) if any(k)])
    squares = (waves**2).sum(axis=1)
    factors = abs(np.exp(1j * waves @ places.T) @ charges) ** 2
    far = 2 * np.pi / side**3 * (np.exp(-squares / 4 / alpha**2) / squares * factors).sum()
    coulomb = 138.935458 * (near + far - alpha / np.sqrt(np.pi) * (charges**2).sum())
    oxygens = apart[::3, ::3][(apart[::3, ::3] > 0) & (apart[::3, ::3] < 1)]
    dispersion = (
        2
        * 0.650194
        * sum(sign * ((0.316557 / oxygens) ** n - 0.316557**n).sum() for sign, n in ((1, 12), (-1, 6)))
    )
    kinetic = 18.0154 * 3 * 0.745**2 / 2
    reference = float(catalog.find_workload("gromacs").parameters["energy"])
    assert (coulomb + dispersion) / 8 + kinetic == pytest.approx(reference, abs=0.02)


@pytest.mark.parametrize(("method", "size"), [("ot", "smoke"), ("folded", "study")])
def test_cp2ks_references_come_by_other_methods(env, tmp_path, method, size):
    prepare(env, tmp_path, "cp2k-ice", method, "1")
    (result,) = parse(
        "cp2k", programs.launch("cp2k.psmp", "-i", "ice.inp", ranks=2, env=env, cwd=tmp_path).stdout
    )
    workload = catalog.find_workload("cp2k")
    reference = (workload.parameters | workload.sizes[size].parameters)["energy"]
    assert value(result, "total_energy") == pytest.approx(float(reference), abs=1e-5)


@pytest.mark.parametrize(
    "command", [["gromacs-water", "1"], ["cp2k-ice", "fast", "1"], ["openfoam-case", "8", "1", "1e3", "2"]]
)
def test_a_problem_that_does_not_exist_is_refused(env, tmp_path, command):
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 2 and f"{command[0]}: give the" in done.stderr
