"""Debian's builds of real applications, profiled unchanged."""

import re
import shutil

import pytest
from bench import programs
from programs.profiling import launch, matrix, totals

from shakedown.core import profile
from shakedown.core.run import hpcc_input

MELT = """
units lj
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 4711 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
thermo_style custom step temp etotal press
thermo_modify format float %.15g
thermo 10
run 40
"""

# The package has no pseudopotentials, so its own ld1.x makes one.
HYDROGEN_ATOM = """
&input title='H', zed=1, config='1s1', iswitch=3, dft='PZ' /
&inputp pseudotype=1, lloc=0, tm=.true., file_pseudopw='H.UPF' /
1
1S 1 0 1.00 0.00 1.20 1.20
"""

HYDROGEN_MOLECULE = """
&control pseudo_dir='.', outdir='.', disk_io='none' /
&system ibrav=1, celldm(1)=7, nat=2, ntyp=1, ecutwfc=15 /
&electrons conv_thr=1e-7 /
ATOMIC_SPECIES
H 1.008 H.UPF
ATOMIC_POSITIONS bohr
H 0 0 0
H 0 0 1.4
K_POINTS gamma
"""


def both_ways(directory, *command, ranks=2):
    """Output without the profiler, output with it, and the profile."""
    if not shutil.which(command[0]):
        pytest.fail(f"{command[0]} is missing; install the packages in apt-packages.txt")
    plain = programs.launch(*command, ranks=ranks, cwd=directory, timeout=120)
    watched = launch(directory, *command, ranks=ranks)
    assert (plain.returncode, watched.returncode) == (0, 0), plain.stderr + watched.stderr
    found = profile.read(directory / "profile")
    assert 0 < profile.measurements(found)[0]["value"] < 100
    assert matrix(found).keys() >= {(0, 1), (1, 0)}
    return plain.stdout, watched.stdout, found


def test_lammps_gives_the_same_trajectory_and_its_waits_match_its_sends(tmp_path):
    (tmp_path / "melt").write_text(MELT)
    *outputs, found = both_ways(tmp_path, "lmp", "-in", "melt", "-log", "none")
    plain, watched = (re.findall(r"^ +\d+0? +\S+ +-\S+ +\S+ *$", output, re.MULTILINE) for output in outputs)
    assert len(plain) == 5
    assert watched == plain
    calls = totals(found)
    assert calls["Send"][0] > 100
    assert calls["Wait"] == calls["Send"]


def test_quantum_espresso_gives_the_same_energies(tmp_path):
    (tmp_path / "atom").write_text(HYDROGEN_ATOM)
    (tmp_path / "molecule").write_text(HYDROGEN_MOLECULE)
    made = programs.launch("ld1.x", "-in", "atom", cwd=tmp_path, timeout=120)
    assert made.returncode == 0, made.stdout + made.stderr
    *outputs, found = both_ways(tmp_path, "pw.x", "-in", "molecule")
    plain, watched = (re.findall(r"total energy += +(\S+) Ry", output) for output in outputs)
    assert -2.4 < float(plain[-1]) < -2.0
    assert watched == plain
    assert {"Allreduce", "Alltoall", "Bcast"} <= totals(found).keys()


def test_hpcc_passes_with_the_same_residuals(tmp_path):
    (tmp_path / "hpccinf.txt").write_text(hpcc_input.generate(1, 2, 1, {"n": "200"}))
    *_, found = both_ways(tmp_path, "hpcc")
    summaries = (tmp_path / "hpccoutf.txt").read_text().split("Begin of Summary section.")[1:]
    answers = r"^(Success|HPL_RnormI|HPL_Xnorm1|PTRANS_residual|MPIRandomAccess_Errors)=(.*)"
    plain, watched = (dict(re.findall(answers, summary, re.MULTILINE)) for summary in summaries)
    assert (len(plain), plain["Success"]) == (5, "1")
    assert watched == plain
    assert {"Sendrecv", "Waitall", "Alltoall", "Testany"} <= totals(found).keys()
