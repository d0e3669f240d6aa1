"""A configuration as a job script, for its user to make their own."""

from __future__ import annotations

import itertools
import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from shakedown.core import slurm, terminal
from shakedown.core.campaign import Campaign
from shakedown.core.configuration import Configuration
from shakedown.core.errors import InputError
from shakedown.core.factors import configure
from shakedown.core.levels import filesystem
from shakedown.core.run import launch
from shakedown.node.runner.input_files import stage_inputs
from shakedown.node.runner.per_node import on_one_node
from shakedown.plan import sbatch

_NUMACTL = {"local": ["numactl", "--localalloc"], "interleave": ["numactl", "--interleave=all"]}
_FOR_PROOFS = ("SHAKEDOWN_", "UCX_LOG_LEVEL")
_PATHS = ("PATH", "LD_LIBRARY_PATH")
# A container would not inherit these, or the launcher must not.
_FOR_RANKS_ONLY = (*_PATHS, "LD_PRELOAD", "SHAKEDOWN_ROOT", "SHAKEDOWN_THP", "SHAKEDOWN_STORAGE", "--unset")


@dataclass(frozen=True)
class Recipe:
    sbatch: list[str]
    setup: list[str]  # Lines of shell, which load the modules and copy the inputs.
    environment: dict[str, str]
    launcher: list[str]  # srun or mpirun, and its options.
    launcher_environment: str  # Shell assignments: what it and the container runtime need from their modules.
    program: list[str]  # With the container around it.
    tuning: str
    profile: str  # Root's, which the job must apply.
    apply_profile: list[str]
    remarks: list[str]

    def lines(self) -> Iterator[str]:
        yield "#!/bin/bash"
        yield from (f"#SBATCH {sbatch.directive(option)}" for option in self.sbatch)
        yield from (f"# {terminal.printable(' '.join(remark.split()))}" for remark in self.remarks)
        yield from self.setup
        yield from _exports(self.environment)
        if self.apply_profile:
            yield shlex.join(self.apply_profile) + " || exit"
        yield f"{self.launcher_environment} {shlex.join(self.launcher)} \\".lstrip()
        yield "    " + shlex.join(self.program)


def _exports(variables: Mapping[str, str]) -> Iterator[str]:
    """A module may export a name that no shell could, such as that of a function."""
    return (f"export {name}={shlex.quote(value)}" for name, value in variables.items() if name.isidentifier())


def _remarks(config: Configuration) -> Iterator[str]:
    yield f"Measured with {config.stack['title']} and the tuning '{config.levels['tuning']}'."
    if config.tuning["thp"] == "off":
        yield "The preloaded libshakedown-witness.so turns transparent huge pages off for the ranks."
    if config.tuning["profile"]:
        yield f"The tuning profile '{config.tuning['profile']}' is applied below. Slurm's epilog restores it."
    if config.filesystem:
        yield f"The runs had a directory of their own in {config.directory}. This works in there itself."
        if options := filesystem.stripe_options(config.filesystem):
            yield f"Theirs had `lfs setstripe {' '.join(options)}`."
    if config.workload["alone"]:
        yield "The runs had a step of their own on each node. This is one node's."


def _load_modules(names: Sequence[str], under: Mapping[str, str]) -> Iterator[str]:
    """As `core.modules.load`: alone or, failing that, after the shell's own. `under` is what they add to."""
    yield "type module > /dev/null 2>&1 || source /etc/profile"
    yield "old_path=$PATH old_modules=$LOADEDMODULES"
    yield "module purge"
    yield from _exports(under)
    short = []
    for path in map(PurePosixPath, names):
        if path.is_absolute():
            yield shlex.join(["module", "use", str(path.parent.parent)])
        short.append("/".join(path.parts[-2:]) if path.is_absolute() else str(path))
    wanted = shlex.join(short)
    yield f"module load {wanted} || module load ${{old_modules//:/ }} {wanted} || exit"
    yield "PATH=$PATH:$old_path"  # Slurm may come from a module too.


def _copy_inputs(staged: str, location: str) -> Iterator[str]:
    """Under the campaign, as for the runs: that is known to be shared, and to be seen in the container."""
    yield f'work=$(mktemp -d -p {shlex.quote(location)} job.XXXXXX) && cd "$work" || exit'
    yield 'echo "Running in $work"'
    yield shlex.join(["cp", "-RL", f"{location}/inputs/{staged}/.", "."]) + " || exit"


def _job_options(config: Configuration) -> list[str]:
    """The time is a run's own limit, with a minute for the job to start."""
    site, minutes = config.site, math.ceil(config.timeout / 60) + 1
    return [
        f"--nodes={config.placement.nodes}",
        f"--time={min(minutes, site['slurm']['max_minutes'] or minutes)}",
        *slurm.job_options(sbatch.with_features(site["slurm"], config.features)),
        *slurm.share(site, config.job_options),
        *config.job_options,
    ]


def recipe(campaign: Campaign, workload: str, factors: Mapping[str, str]) -> Recipe:
    """It is the line that the runs had, less what served their proofs."""
    config = configure(campaign.plan(), workload, factors)
    if config.workload["server"]:
        raise InputError(
            f"{workload} runs as a server and a client, so no job script holds it; choose another"
        )
    config = on_one_node(config) if config.workload["alone"] else config
    place, site, profile = config.placement, config.site, config.tuning["profile"]
    location = campaign.header["location"]
    words = launch.command(config, location, "", {}, {}, preloads=config.tuning["thp"] == "off")
    outside, inside = words[: words.index("env")], words[words.index("env") + 1 :]
    launcher = list(itertools.takewhile(lambda word: word != site["container"]["program"], outside))
    pairs = [word.partition("=")[::2] for word in itertools.takewhile(lambda word: "=" in word, inside)]
    for_ranks = {name: value for name, value in pairs if name in _FOR_RANKS_ONLY and value}
    kept = {
        n: v
        for n, v in pairs
        if n not in _FOR_RANKS_ONLY and (n in config.env or not n.startswith(_FOR_PROOFS))
    }

    setup: list[str] = []
    needs = launch.shell_line(config, []).strip()
    if config.workload["modules"] and not config.in_container:  # In a container the runs had none of them.
        under = {
            n: kept.pop(n) for n, v in config.stack["env"].items() if kept.get(n) == v and n not in config.env
        }
        under |= {name: for_ranks.pop(name) for name in _PATHS if name not in config.env}
        setup, needs = list(_load_modules(config.workload["modules"], under)), ""
    if staged := stage_inputs(config, campaign.directory):
        setup += _copy_inputs(staged.name, location)

    each_node = ["srun", f"--ntasks={place.nodes}", "--ntasks-per-node=1", "--mpi=none"]
    tuner = [*each_node, "sudo", "-n", site["privileged"]["program"], "apply", profile]
    wrapper = [*_NUMACTL.get(place.memory, ()), *outside[len(launcher) :]]
    return Recipe(
        sbatch=_job_options(config),
        setup=setup,
        environment={**kept, "SLURM_EXPORT_ENV": "ALL"},  # Or sbatch's --export would keep them from srun.
        launcher=launcher,
        launcher_environment=needs,
        program=[*wrapper, "env", *map("=".join, for_ranks.items()), *inside[len(pairs) :]],
        tuning=config.levels["tuning"],
        profile=profile,
        apply_profile=tuner if profile else [],
        remarks=list(_remarks(config)),
    )
