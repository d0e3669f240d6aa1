"""The command line of a run."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence

from shakedown.core import modules
from shakedown.core.levels import Spec
from shakedown.core.levels.layout import Placement
from shakedown.core.run.configuration import Configuration

PREFIX = "/opt/shakedown"
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


def _srun(place: Placement, plugin: str, smt_exists: bool, binds: bool) -> list[str]:
    words = ["srun", f"--mpi={plugin}", f"--nodes={place.nodes}", f"--ntasks={place.ranks}"]
    distribution = "cyclic:block" if place.cyclic else "block:block"
    if place.ranks == place.nodes * place.ranks_per_node:
        words.append(f"--ntasks-per-node={place.ranks_per_node}")
    elif not place.cyclic:  # Full nodes and a last one with the rest, where Slurm would even them out.
        distribution = f"plane={place.ranks_per_node}"
    # Runs never do overlap, but a step need not wait for slurmctld to clear the last one away.
    words += ["--overlap", "--kill-on-bad-exit=1", f"--distribution={distribution}"]
    if place.oversubscribed:
        return [*words, "--overcommit", "--cpu-bind=none"]
    if place.masks:  # Without --cpus-per-task the step has all of the node, as masks need.
        return [*words, "--cpu-bind=mask_cpu:" + ",".join(map(hex, place.masks))]
    if not place.bind:
        return [*words, *(["--cpu-bind=none"] if binds else [])]
    words += [f"--cpus-per-task={place.threads}", "--cpu-bind=threads"]
    return [*words, *([f"--threads-per-core={place.threads_per_core}"] if smt_exists else [])]


def _mpirun(place: Placement, stack: Spec, threads_per_core: int) -> list[str]:
    unit = "hwthread" if place.threads_per_core > 1 else "core"
    words = [stack["mpirun"], "-n", str(place.ranks)]
    if stack["family"] == "openmpi":
        width = f":PE={place.threads}" if place.bind else ""
        words += ["--map-by", f"ppr:{place.ranks_per_node}:node{width}", "--oversubscribe"]
        words += ["--rank-by", "node" if place.cyclic else "slot"]
        words += ["--bind-to", unit if place.bind else "none"]
        return words + (["--use-hwthread-cpus"] if unit == "hwthread" else [])
    words += ["-ppn", "1" if place.cyclic else str(place.ranks_per_node)]
    if stack["family"] == "mpich":
        return [*words, "-bind-to", f"{unit}:{place.threads}" if place.bind else "none"]
    cpus = place.threads * threads_per_core // place.threads_per_core
    pinning = {"JOB_RESPECT_PROCESS_PLACEMENT": 0, "PIN": int(place.bind), "PIN_DOMAIN": f"{cpus}:compact"}
    return words + [word for key, value in pinning.items() for word in ("-genv", f"I_MPI_{key}", str(value))]


def container_command(container: Spec, image: str, binds: Sequence[str], shared: bool = False) -> list[str]:
    words = [container["program"], "--silent", "exec", *container["options"]]
    words += ["--sharens"] if shared else []
    return [*words, *(["--bind", ",".join(binds)] if binds else []), image]


def unpack_command(container: Spec, image: str, target: str) -> list[str]:
    return [container["program"], "--silent", "build", "--fix-perms", "--sandbox", target, image]


def _join(*paths: str | None) -> str:
    return ":".join(path for path in paths if path)


def _program(
    config: Configuration, campaign: str, loaded: Mapping[str, str]
) -> tuple[list[str], dict[str, str], str]:
    """What wraps the program, the variables that find it and its MPI, and where Shakedown's files are."""
    site, stack, runs_in = config.site, config.stack, config.workload["runs_in"]
    unpacked = config.image["unpacked"] + PREFIX
    if not config.in_container:
        own = runs_in == "image"
        env = {**stack["env"], **loaded}
        env["PATH"] = _join(
            own and f"{unpacked}/bin", loaded.get("PATH"), stack["env"].get("PATH"), _SYSTEM_PATH
        )
        env["LD_LIBRARY_PATH"] = _join(
            loaded.get("LD_LIBRARY_PATH"),
            stack["env"].get("LD_LIBRARY_PATH"),
            stack["aliases"],
            own and f"{unpacked}/native",
        )
        return [], env, unpacked
    binds = [site["directory"], *([] if campaign.startswith(site["directory"] + "/") else [campaign])]
    env = {}
    if stack["model"] == "bind":
        binds += stack["binds"]
        env = {name: value for name, value in stack["env"].items() if name != "PATH"}
        env["LD_LIBRARY_PATH"] = _join(*stack["library_path"])
    if runs_in == "image":
        image, root = config.image["path" if site["container"]["mode"] == "sif" else "unpacked"], PREFIX
    else:
        image, root = runs_in["image"], unpacked
    return container_command(site["container"], image, binds, config.namespaces == "shared"), env, root


def claimed_env(config: Configuration) -> dict[str, str]:
    """The variables that a run's labels stand for, which each rank reads back."""
    return config.network.env | config.tuning.env | config.env


def _settings(config: Configuration) -> dict[str, str]:
    place = config.placement
    env = {"OMP_NUM_THREADS": str(place.threads), "OPENBLAS_NUM_THREADS": str(place.threads)}
    if place.bind and place.threads > 1:
        env |= {"OMP_PLACES": "threads" if place.threads_per_core > 1 else "cores", "OMP_PROC_BIND": "close"}
    if place.memory != "none":
        env["SHAKEDOWN_MEMORY"] = place.memory
    if place.oversubscribed or config.site["node"]["shares_cores"]:
        env["OMPI_MCA_mpi_yield_when_idle"] = "1"
    if not config.workload["mpi"]:
        env["SHAKEDOWN_NO_MPI"] = "1"
    return {**env, **config.stack["launch_env"], **claimed_env(config)}


def command(
    config: Configuration, campaign: str, witness: str, loaded: Mapping[str, str], profile: Mapping[str, str]
) -> list[str]:
    """`witness` is a directory on each node; `loaded`, what the workload's modules set; `profile`, the
    profiler's variables if it is to run.

    Variables go to `env` inside the container, since Apptainer's own ways pass them through a shell.
    """
    site, stack = config.site, config.stack
    if stack["launcher"] == "mpirun" and config.workload["mpi"]:
        launcher = _mpirun(config.placement, stack, site["node"]["threads_per_core"])
    else:
        plugin = stack["launcher"] if config.workload["mpi"] else "none"
        smt_exists = site["node"]["threads_per_core"] > 1
        launcher = [
            *_srun(config.placement, plugin, smt_exists, site["slurm"]["binds"]),
            *config.tuning.step_options,
        ]
    wrapper, env, root = _program(config, campaign, loaded)
    env |= _settings(config) | dict(profile)
    # By name, not by path: LD_PRELOAD splits at spaces, and the shared directory may hold one.
    env["LD_LIBRARY_PATH"] = _join(env.get("LD_LIBRARY_PATH"), f"{root}/lib")
    env["LD_PRELOAD"] = _join(
        (profile and "libshakedown-profiler.so") or None, "libshakedown-witness.so", env.get("LD_PRELOAD")
    )
    env |= {"SHAKEDOWN_WITNESS": witness, "SHAKEDOWN_WATCH": ",".join(claimed_env(config))}
    env |= {"SHAKEDOWN_ROOT": root}
    env.setdefault("UCX_LOG_LEVEL", "info")
    # Open MPI refuses to be told both which interfaces to use and which not to.
    unset = ["OMPI_MCA_btl_tcp_if_exclude"] if "OMPI_MCA_btl_tcp_if_include" in env else []
    assignments = [f"--unset={name}" for name in unset]
    assignments += [f"{name}={value}" for name, value in env.items() if name not in unset]
    program = [word.format_map(config.placeholders) for word in config.workload["command"]]
    if re.match(r"-|.*=", program[0]):  # `env` would take it for an option or a variable.
        program = ["nice", "-n0", "--", *program]
    return [*launcher, *wrapper, "env", *assignments, *program]


def _launcher_needs(config: Configuration) -> dict[str, str]:
    """What the launcher and the container runtime need, from their modules."""
    env = dict(config.site["container"]["env"]) if config.in_container else {}
    return env | (modules.over(config.stack["env"], env) if config.stack["launcher"] == "mpirun" else {})


def launcher_env(config: Configuration, witness: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """Where UCX is to log is kept out of the command, because UCX aborts if the directory is gone, as it is
    when one is pasted."""
    return modules.over(_launcher_needs(config), inherited) | {"UCX_LOG_FILE": f"{witness}/ucx.%p.log"}


def shell_line(config: Configuration, words: Sequence[str]) -> str:
    """A run's command with the launcher's variables, for a shell that has loaded no module."""
    assignments = [
        f"{name}={shlex.quote(value)}" + (f'"${{{name}:+:${name}}}"' if name.endswith("PATH") else "")
        for name, value in _launcher_needs(config).items()
        if name.isidentifier()
    ]
    return " ".join([*assignments, shlex.join(words)])
