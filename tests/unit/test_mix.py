"""A site's mix of applications as one figure, and an application from the site's own module."""

import json
import math
import random

import pytest
from pretend import run_blocks
from report_reader import Report
from sites import configuration, site

from shakedown.analysis import mix
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.levels import Unavailable
from shakedown.core.proofs import ranks
from shakedown.core.run import launch
from shakedown.plan.design import design
from shakedown.plan.write import write

SECONDS = {"gromacs": 100, "cp2k": 900}
OVER_TCP = {"gromacs": 2, "cp2k": 1.25}


def campaign_of(directory, factors, seed=0, broken=(), shares=("30%", 10), slower=1):
    def perform(run):
        name, is_tcp = run["workload"], run["factors"].get("interconnect") == "tcp"
        noise = random.Random(f"{seed}{run['run']}").gauss(1, 0.02) * random.Random(
            f"{seed}{run['block']}"
        ).gauss(1, 0.03)
        time = SECONDS[name] * OVER_TCP[name] ** is_tcp * noise * slower
        return {
            "status": "failed" if (name, is_tcp) in broken else "ok",
            "measurements": [{"metric": "time", "value": time, "unit": "s", "better": "lower"}],
            "shape": {"nodes": 2, "ranks": 32, "threads": 1, "cores_per_node": 16},
        }

    directory.mkdir(exist_ok=True)
    listed = [{"name": name, "share": share} for name, share in zip(SECONDS, shares, strict=True)]
    (directory / "s.yml").write_text(
        json.dumps({"name": "m", "seed": "1", "workloads": listed, "factors": factors})
    )
    made = write(design(directory / "s.yml", site(), {}), directory / directory.name)[1]
    run_blocks(made, perform)
    return made


def test_the_intervals_hold_the_true_figure_and_ratio(tmp_path):
    figure = (
        3600 / 2 / math.prod(SECONDS[name] ** share for name, share in (("gromacs", 0.75), ("cp2k", 0.25)))
    )
    ratio, covered = 2**-0.75 * 1.25**-0.25, 0
    for seed in range(12):
        found = mix.weigh(
            [Campaign(campaign_of(tmp_path / str(seed), {"interconnect": ["ib", "tcp"]}, seed))]
        )
        for each, truth in (found.figures[0], figure), (found.ratios[0], ratio):
            covered += each.low < truth < each.high
            assert each.high / each.low < 1.25
    assert covered >= 22


def test_one_system_gets_a_figure_and_two_a_ratio(tmp_path, cli):
    old, new = campaign_of(tmp_path / "old", {}), campaign_of(tmp_path / "new", {}, slower=0.5)
    assert "The mix makes 10." in cli("findings", old).stdout
    assert Report(old).rows("The mix")[1][0] == "the system"
    assert "gromacs 75% and cp2k 25%" in Report(old).text("mix")
    *_, ratio = json.loads(cli("findings", old, new, "--format", "json").stdout)
    assert (ratio["workload"], ratio["level"], ratio["ratio"]) == ("mix", "new", pytest.approx(2, rel=0.08))


def test_the_others_never_stand_in_for_an_application_that_failed(tmp_path):
    found = mix.weigh(
        [Campaign(campaign_of(tmp_path, {"interconnect": ["ib", "tcp"]}, broken=[("cp2k", True)]))]
    )
    assert [(each.value is None, each.lacking) for each in (*found.figures, *found.ratios)] == [
        (False, ()),
        *[(True, ("cp2k",))] * 2,
    ]


@pytest.mark.parametrize(("name", "fault"), [("stream", "lists no `time`"), ("cp2k-weak", "more work")])
def test_a_share_needs_a_fixed_problem(name, fault):
    with pytest.raises(InputError, match=fault):
        configuration([{"name": name, "share": 1}])


def command(workload, **factors):
    return launch.command(configuration(workload, **factors), "/c", "", {"PATH": "/sw/bin"}, {})


def test_a_sites_build_runs_natively_and_cannot_find_the_bundled_program():
    words = command("gromacs", build="gcc/13 gromacs/2024:gmx_mpi_d")
    assert "gmx_mpi_d" in words and "exec" not in words
    assert "opt/shakedown/bin" not in next(word for word in words if word.startswith("PATH=/sw/bin:"))
    assert configuration("gromacs", build="gcc/13 gromacs/2024").workload["modules"] == [
        "gcc/13",
        "gromacs/2024",
    ]
    assert "exec" in command("gromacs", build="bundled")
    wrapped = command("lammps", build="lammps/2025:lmp_mpi")
    assert "SHAKEDOWN_PROGRAM=lmp_mpi" in wrapped and wrapped[-3].endswith("/opt/shakedown/bin/rhodopsin")


@pytest.mark.parametrize(
    ("workload", "factors", "reason"),
    [
        ("gromacs", {"build": "gromacs/2024", "runtime": "apptainer"}, "only runtime is native"),
        ("vasp", {"build": "bundled"}, "name the site's module"),
        ("vasp", {"build": "vasp/6"}, "full path of your inputs"),
        ("hpcg", {"build": "hpcg/3:other"}, "name only modules"),
    ],
)
def test_what_cannot_be_had_is_skipped(workload, factors, reason):
    with pytest.raises(Unavailable, match=reason):
        configuration(workload, **factors)


@pytest.mark.parametrize(
    ("programs", "verdict"),
    [(["/sw/bin/lmp"], "proved"), (["/sw/bin/lmp", "/usr/bin/lmp"], "refuted"), ([], "unknown")],
)
def test_a_program_that_no_module_gave_is_refuted(programs, verdict):
    claim = ranks.site_build(
        configuration("lammps", build="lammps/2025"), {"a": {"seen": {"program": programs}}}
    )
    assert claim["verdict"] == verdict
