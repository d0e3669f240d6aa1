"""Every option that Shakedown gives to one of Slurm's commands is in the man pages of each release that Debian has."""

import contextlib
import gzip
import re
import subprocess
from collections import defaultdict

import pytest
from debian_packages import unpack
from local_cluster import deployed_site
from sites import configuration, gpu_site

from shakedown.core import slurm, slurm_energy
from shakedown.core.levels import Unavailable
from shakedown.core.run import launch
from shakedown.core.slurm_queue import Job, Queue
from shakedown.node.probe import limits
from shakedown.node.probe.jobs import run_job
from shakedown.node.runner.collector_step import on_every_node
from shakedown.plan.design import design
from shakedown.plan.write import write
from shakedown.spec import catalog

pytestmark = pytest.mark.extended


@pytest.fixture
def options(tmp_path, monkeypatch):
    """By command, as the product's own code gives them."""
    given = [on_every_node(2, "facts")]

    def call(command, *_):
        given.append(command)
        return subprocess.CompletedProcess(command, 0, "1\n", "")

    monkeypatch.setattr(slurm, "call", call)
    site, queue = deployed_site(tmp_path), Queue({"clusters": "north"})
    (
        queue.show("nodes"),
        queue.nodes_of("1"),
        slurm_energy.joules_of("1.0"),
        queue.accounted(["a"], 0),
        queue.cancel([Job("1", "", cluster="n")]),
    )
    run_job(
        queue, site.as_dict()["slurm"], str(tmp_path), "probe", ["--exclude=a", "--mincpus=2"], ["true"], 1
    )
    limits.read({"AccountingStorageEnforce": "limits", "ClusterName": "c"}, {"PartitionName": "p"}, {})
    levels = [{"layout": name} for name in catalog.layouts(site)] + [
        {"tuning": t} for t in catalog.tunings(site)
    ]
    for own in ({}, {"gres": "tmp:1"}):
        levels.append(
            {"workload": "nccl-allreduce", "on": gpu_site(slurm={"exclusive": False, "options": own})}
        )
    for factors in (*levels, {"layout": "oversubscribed", "ranks_per_node": 99}):
        with contextlib.suppress(Unavailable):
            config = configuration(**factors)
            given += [launch.command(config, "/c", "/w", {}, {}), ["sbatch", *config.job_options]]
    (tmp_path / "s.yml").write_text(
        "{name: s, workloads: cg, factors: {tuning: tickless}, nodelist: 'n[1-2]'}"
    )
    (script,) = write(design(tmp_path / "s.yml", site, {}), tmp_path / "c")[1].glob("*.sbatch")
    given.append(["sbatch", *re.findall(r"^#SBATCH (\S+)", script.read_text(), re.MULTILINE)])
    found = defaultdict(set)
    for program, *words in given:
        own = words[: next((n for n, word in enumerate(words) if word.startswith("/")), len(words))]
        found[program].update(word.partition("=")[0] for word in own if word.startswith("--"))
    return found


@pytest.mark.parametrize("suite", ["bookworm", "trixie", "sid"])
def test_each_is_documented(options, suite, tmp_path_factory):
    pages = (
        unpack(suite, tmp_path_factory.mktemp(suite), "slurm-client", verified=False) / "usr/share/man/man1"
    )
    assert options.keys() == {"sbatch", "srun", "squeue", "scancel", "scontrol", "sstat", "sacct", "sacctmgr"}
    assert {"--gres", "--gpus-per-node"} <= options["sbatch"] and "--cpu-freq" in options["srun"]
    for program, used in options.items():
        page = gzip.decompress((pages / f"{program}.1.gz").read_bytes()).decode().replace("\\-", "-")
        documented = set(
            re.findall(r"\\fB(--[\w-]+)", "".join(re.findall(r"^\.TP\n(?:\.PD.*\n)?(.*)", page, re.M)))
        )
        assert used and not used - documented, program
