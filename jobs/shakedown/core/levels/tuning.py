"""Settings of the operating system and the process."""

from __future__ import annotations

import re

from shakedown.core.levels import Unavailable, version_tuple
from shakedown.core.model.levels import TuningDict
from shakedown.core.model.site import NodeDict, SiteDict, StackDict


def isolates_cpus(level: TuningDict, node: NodeDict) -> bool:
    """Will the nodes have CPUs that the scheduler leaves alone? isolcpus means that, unless it has other flags."""
    if level["feature"] or level["kernel_arguments"]:
        return any(re.match(r"isolcpus($|=\d|=.*\bdomain\b)", word) for word in level["kernel_arguments"])
    return bool(node["isolated"])


def _malloc_env(kind: str, node: NodeDict, glibc: str) -> dict[str, str]:
    if glibc and version_tuple(glibc) < (2, 35):
        raise Unavailable(f"huge pages for malloc need glibc 2.35, and the program would run with {glibc}")
    if kind == "transparent" and node["thp"] in ("never", ""):
        raise Unavailable("the nodes have transparent huge pages turned off")
    return {"GLIBC_TUNABLES": f"glibc.malloc.hugetlb={1 if kind == 'transparent' else 2}"}


def _frequency_option(request: str, site: SiteDict) -> str:
    if not site["node"]["governors"]:
        raise Unavailable("the nodes have no CPU frequency control")
    governor = "userspace" if request.isdigit() else request
    if governor not in site["node"]["governors"]:
        raise Unavailable(f"the nodes' frequency driver has no {governor} governor")
    if governor not in site["slurm"]["governors"]:
        raise Unavailable(f"Slurm's CpuFreqGovernors doesn't allow {governor}")
    return f"--cpu-freq={request}"


def environment(level: TuningDict, site: SiteDict, stack: StackDict, glibc: str) -> dict[str, str]:
    env = {}
    if level["thp"] == "off":
        env["SHAKEDOWN_THP"] = "off"
    if level["malloc_huge_pages"]:
        if level["malloc_huge_pages"] == "reserved" and not (site["node"]["huge_pages"] or level["profile"]):
            raise Unavailable("the nodes have no reserved huge pages (vm.nr_hugepages is 0)")
        env |= _malloc_env(level["malloc_huge_pages"], site["node"], glibc)
    if level["async_progress"]:
        if stack["family"] == "openmpi":
            raise Unavailable("Open MPI has no switch for asynchronous progress")
        env["I_MPI_ASYNC_PROGRESS" if stack["family"] == "intel" else "MPIR_CVAR_ASYNC_PROGRESS"] = "1"
    return env | level["env"]


def require_profile(level: TuningDict, site: SiteDict) -> None:
    name, installed = level["profile"], site["privileged"]["profiles"]
    if name and name not in installed:
        raise Unavailable(
            f"it needs the tuning profile '{name}', which is not installed; "
            "an administrator enables it with shakedown_tuning_profiles"
        )
    if name and installed[name]:
        raise Unavailable(installed[name])


def features(level: TuningDict, site: SiteDict) -> tuple[str, ...]:
    """Slurm node features, for what is set at boot."""
    if level["feature"] and level["feature"] not in site["slurm"]["features"]:
        raise Unavailable(f"no node has the Slurm feature '{level['feature']}'")
    return (level["feature"],) if level["feature"] else ()


def step_options(level: TuningDict, site: SiteDict) -> tuple[str, ...]:
    return (_frequency_option(level["cpu_frequency"], site),) if level["cpu_frequency"] else ()
