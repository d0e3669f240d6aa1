"""An image with the real applications, and each of them from it on two nodes."""

import shlex

import pytest
from bench.cluster import shell
from programs.test_centre_codes import SPOILED

from shakedown.profiles import stored
from shakedown.spec import catalog, yamlfile

pytestmark = [pytest.mark.extended, pytest.mark.timeout(3600)]

WORKLOADS = ["lammps", "lammps-weak", "espresso", "espresso-weak", "nwchem", "amg"]
WORKLOADS += [name + form for name in SPOILED for form in ("", "-weak")]
ONCE = {"size": "smoke", "factors": {"nodes": 2}, "repeats": 1}


@pytest.fixture(scope="module")
def campaign(with_applications):
    deployment = with_applications
    factors = {"nodes": [2], "runtime": ["apptainer", "native"]}
    study = {
        "name": "applications",
        "workloads": WORKLOADS,
        "size": "smoke",
        "factors": factors,
        "repeats": 1,
        "timeout": 600,
    }
    planned = deployment.plan(study)
    deployment.submit(planned)
    return deployment.finish(planned, seconds=1800)


@pytest.mark.parametrize("runtime", ["apptainer", "native"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_it_gives_its_reference_answer_across_two_nodes(campaign, workload, runtime):
    (run,) = [r for r in campaign.runs if (r["workload"], r["factors"]["runtime"]) == (workload, runtime)]
    assert run["status"] == "ok", run["reason"] + campaign.output(run)
    assert run["check"]["passed"]
    assert run["phases"]
    proved = {claim["claim"] for claim in run["proof"] if claim["verdict"] == "proved"}
    assert proved >= {"world-size", "hosts", "mpi"}, run["proof"]


def test_gromacs_cp2k_and_openfoam_are_profiled(with_applications):
    campaign = with_applications.run(
        {"name": "profiled", "workloads": list(SPOILED), "profile": "all", **ONCE}
    )
    assert [(run["status"], run["reason"]) for run in campaign.runs] == [("ok", "")] * 3
    for run in campaign.runs:
        assert len(stored.read(campaign, run)["ranks"]) == 2
        assert 0 < next(m["value"] for m in run["measurements"] if m["metric"] == "mpi_share") < 100


def test_each_of_them_fails_on_a_spoiled_input(with_applications):
    files = {}
    for name, (file, old, new) in SPOILED.items():
        own = dict(yamlfile.read(catalog.shipped("workloads")[name]).data)
        script = f"{own['prepare']} && sed -i {shlex.quote(f's/{old}/{new}/')} {file}"
        script += " && gmx grompp -c topol.tpr -o new.tpr && mv new.tpr topol.tpr" * (name == "gromacs")
        files[f"{name}.yml"] = own | {"prepare": ["sh", "-c", script]}
    runs = with_applications.run({"name": "spoiled", "workloads": list(files), **ONCE}, files).runs
    assert [(run["status"], run["reason"][:12]) for run in runs] == [("failed", "wrong answer")] * 3


def test_a_sites_build_from_its_module_is_a_level_beside_the_bundled_one(with_applications):
    """The site's programs are the image's under other paths."""
    site, home = with_applications.site, with_applications.directory.with_name("site-builds")
    ours = next(iter(site["images"].values()))["unpacked"] + "/opt/shakedown"
    for directory in "bin", "modules/codes":
        (home / directory).mkdir(parents=True, exist_ok=True)
    for name, program in ("gmx_mpi", "gmx_mpi"), ("lmp_mpi", "lmp"):
        (home / "bin" / name).unlink(missing_ok=True)
        (home / "bin" / name).symlink_to(f"{ours}/bin/{program}")
    module = home / "modules/codes/1"
    module.write_text(
        f"#%Module\nprepend-path PATH {home}/bin\nprepend-path LD_LIBRARY_PATH {{{ours}/native}}\n"
    )
    levels = {"gromacs": ["bundled", str(module)], "lammps": [f"{module}:lmp_mpi", str(module)]}
    workloads = [{"name": name, "factors": {"build": own}} for name, own in levels.items()]
    runs = with_applications.run({"name": "builds", "workloads": workloads, **ONCE}).runs
    found = {
        (run["workload"], levels[run["workload"]].index(run["factors"]["build"])): (
            run["status"],
            [
                claim["detail"]
                for claim in run["proof"]
                if claim["claim"] == "build" and claim["verdict"] == "proved"
            ],
        )
        for run in runs
    }
    assert found == {
        ("gromacs", 0): ("ok", []),
        ("gromacs", 1): ("ok", [f"ranks ran {home}/bin/gmx_mpi"]),
        ("lammps", 0): ("ok", [f"ranks ran {home}/bin/lmp_mpi"]),
        ("lammps", 1): ("failed", []),  # The module has no `lmp`, and the bundled one must not stand in.
    }, [run["reason"] for run in runs]


def test_fio_runs_on_each_nodes_disk(with_applications):
    home = with_applications.directory
    kind = shell("findmnt", "--noheadings", "--output=FSTYPE", "--target", home, node="n1").split()[-1]
    study = {"name": "fio", "workloads": ["fio-stream", "fio-random"], **ONCE, "factors": {"nodes": 1}}
    runs = with_applications.run(
        study | {"filesystems": {"disk": {"directory": str(home), "type": kind}}}
    ).runs
    assert [(run["status"], run["reason"]) for run in runs] == [("ok", "")] * 2
    for run in runs:
        proved = {claim["claim"] for claim in run["proof"] if claim["verdict"] == "proved"}
        assert proved >= {"filesystem", "synced", "uncached"}
