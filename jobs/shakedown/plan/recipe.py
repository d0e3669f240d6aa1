"""A configuration as a job script, for its user to make their own."""

from __future__ import annotations

import itertools
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from shakedown.core import slurm
from shakedown.core.configuration import Configuration
from shakedown.core.factors import configure
from shakedown.core.model.plan import Plan
from shakedown.core.run import launch
from shakedown.plan import sbatch

_NUMACTL = {"local": ["numactl", "--localalloc"], "interleave": ["numactl", "--interleave=all"]}
_FOR_PROOFS = ("SHAKEDOWN_", "LD_PRELOAD", "UCX_LOG_LEVEL")
_FINDING = ("PATH", "LD_LIBRARY_PATH", "SHAKEDOWN_ROOT", "--unset")  # A container would not inherit these.


@dataclass(frozen=True)
class Recipe:
    sbatch: list[str]
    environment: dict[str, str]
    launcher: list[str]  # srun or mpirun, and its options.
    program: list[str]  # With the container around it.
    tuning: str
    profile: str  # Root's, which the job must apply.
    apply_profile: list[str]
    remarks: list[str]

    def lines(self) -> Iterator[str]:
        yield "#!/bin/bash"
        yield from (f"#SBATCH {sbatch.directive(option)}" for option in self.sbatch)
        yield from (f"# {' '.join(remark.split())}" for remark in self.remarks)
        yield from (f"export {name}={shlex.quote(value)}" for name, value in self.environment.items())
        if self.apply_profile:
            yield shlex.join(self.apply_profile) + " || exit"
        yield shlex.join(self.launcher) + " \\"
        yield "    " + shlex.join(self.program)


def _remarks(config: Configuration) -> Iterator[str]:
    yield f"Measured with {config.stack['title']} and the tuning '{config.levels['tuning']}'."
    if config.tuning["thp"] == "off":
        yield "Not done here: turn transparent huge pages off for the ranks, by prctl(PR_SET_THP_DISABLE)."
    if config.tuning["profile"]:
        yield f"The tuning profile '{config.tuning['profile']}' is applied below. Slurm's epilog restores it."
    if config.workload["modules"]:
        yield f"Not done here: module load {' '.join(config.workload['modules'])}"
    if config.workload["inputs"]:
        yield f"Run it in a directory that holds {', '.join(config.workload['inputs'])}."


def recipe(plan: Plan, workload: str, factors: Mapping[str, str]) -> Recipe:
    """It is the line that the runs had, less what served their proofs."""
    config = configure(plan, workload, factors)
    place, site, profile = config.placement, config.site, config.tuning["profile"]
    words = launch.command(config, f"{site['directory']}/", "", {}, {})
    outside, inside = words[: words.index("env")], words[words.index("env") + 1 :]
    launcher = list(itertools.takewhile(lambda word: word != site["container"]["program"], outside))
    pairs = [word.partition("=")[::2] for word in itertools.takewhile(lambda word: "=" in word, inside)]
    finding = [f"{name}={value}" for name, value in pairs if name in _FINDING]
    kept = {
        n: v for n, v in pairs if n not in _FINDING and (n in config.own_env or not n.startswith(_FOR_PROOFS))
    }
    each_node = ["srun", f"--ntasks={place.nodes}", "--ntasks-per-node=1", "--mpi=none"]
    tuner = [*each_node, "sudo", "-n", site["privileged"]["program"], "apply", profile]
    job = slurm.job_options(sbatch.with_features(site["slurm"], config.features))
    container = outside[len(launcher) :]
    return Recipe(
        sbatch=[f"--nodes={place.nodes}", *job, *slurm.share(site, config.job_options), *config.job_options],
        environment=kept,
        launcher=launcher,
        program=[*_NUMACTL.get(place.memory, ()), *container, "env", *finding, *inside[len(pairs) :]],
        tuning=config.levels["tuning"],
        profile=profile,
        apply_profile=tuner if profile else [],
        remarks=list(_remarks(config)),
    )
