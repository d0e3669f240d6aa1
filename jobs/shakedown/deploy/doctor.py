"""What would go wrong on a cluster, and the fix: from site.json, and from the shell that would submit."""

import resource
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from shakedown.core import modules, slurm
from shakedown.core.errors import InputError
from shakedown.core.formatting import series
from shakedown.core.model.levels import SOCKET_KINDS
from shakedown.core.run.assessment import LEAST_MEMLOCK_KB
from shakedown.core.slurm_queue import Queue
from shakedown.spec.site import Site

_CONTAINER_SWITCHES = ("CLEANENV", "CONTAINALL", "CONTAIN", "FAKEROOT")
_LINK_FIX = "check its cable and the subnet manager"
_PORT_FIXS = {
    " node": "pick like nodes with a `constraint` option, if it is to be measured",
    "not RoCE": "none is needed: no interconnect will choose it",
}


class Remark(NamedTuple):
    severity: Literal["problem", "note"]
    what: str
    fix: str


def examine_shell(env: Mapping[str, str]) -> Iterator[Remark]:
    for name in sorted(env):
        prefix, _, rest = name.partition("_")
        if prefix in ("APPTAINER", "SINGULARITY") and rest in _CONTAINER_SWITCHES:
            if env[name].lower() in ("", "0", "false"):
                continue
            what = f"{name} is set, which hides the launcher's PMI or the network devices from the ranks"
            yield Remark("problem", what, f"unset {name}")
        elif name == "SLURM_CLUSTERS" or (prefix == "SBATCH" and rest.lower() not in slurm.BILLING_OPTIONS):
            what = f"{name} overrides what the job scripts ask for, unless `shakedown submit` submits them"
            yield Remark("note", what, f"unset {name}")
        elif name.startswith(("UCX_", "OMPI_MCA_", "PMIX_MCA_", "FI_", "I_MPI_FABRICS")):
            yield Remark(
                "note",
                f"{name} would reach every run that doesn't set it; records will list it",
                f"unset {name}",
            )


def examine_slurm(config: Mapping[str, str], memlock_kb: int | None, has_rdma: bool) -> Iterator[Remark]:
    """`memlock_kb` is the limit of the shell that submits."""
    kept_out, copied = config.get("PropagateResourceLimitsExcept"), config.get("PropagateResourceLimits", "")
    is_listed = not {"ALL", "MEMLOCK"}.isdisjoint((kept_out or copied).upper().split(","))
    inherits = not is_listed if kept_out else is_listed
    if has_rdma and inherits and memlock_kb is not None and memlock_kb < LEAST_MEMLOCK_KB:
        what = f"jobs would inherit this shell's locked-memory limit of {memlock_kb} kB, too little for RDMA"
        yield Remark("problem", what, "ulimit -l unlimited, or PropagateResourceLimitsExcept=MEMLOCK")
    if config.get("MaxArraySize") == "0":
        yield Remark("problem", "job arrays are turned off", "have MaxArraySize raised")
    if "affinity" not in config.get("TaskPlugin", ""):
        what = "Slurm can't bind ranks to CPUs, so layouts that need it are skipped and timings are noisier"
        yield Remark("note", what, "add task/affinity to TaskPlugin")


def _examine_networks(site: Site) -> Iterator[Remark]:
    for device in site.devices:
        if device.has_counterpart:
            what = f"{device.name} {device.trouble}, but the others have a device of its kind to use in its place"
            yield Remark("note", what, "use a level that names the kind, such as ib, and not the device")
        elif "several nodes" in device.trouble:
            what = f"{device.name} {device.trouble}; an MPI left to choose may pick it, and hang"
            yield Remark("note", what, "name the device, as every interconnect but `auto` does")
        elif device.kind not in SOCKET_KINDS and device.trouble:
            fix = next((fix for word, fix in _PORT_FIXS.items() if word in device.trouble), _LINK_FIX)
            yield Remark("note", f"{device.name} {device.trouble}", fix)
        elif device.kind == "roce" and device.under:
            what = (
                f"{device.name} is RoCE in software over {series(device.under)}, and no measure of an adapter"
            )
            yield Remark("note", what, "name another port in the interconnect's `devices`")
        elif device.kind == "roce" and device.gid_index is None:
            what = f"{device.name} has no RoCE v2 IPv4 GID at one index on all nodes, so UCX picks its own"
            yield Remark("note", what, "give its interface an address, or set the interconnect's gid_index")
    verbs = [
        device.name for device in site.devices if device.kind in ("infiniband", "roce") and not device.trouble
    ]
    has_rdma = any(device.kind not in SOCKET_KINDS and not device.trouble for device in site.devices)
    if has_rdma and site.node.memlock_kb is not None and site.node.memlock_kb < LEAST_MEMLOCK_KB:
        what = f"the probe's job could lock only {site.node.memlock_kb} kB, too little for RDMA"
        yield Remark("problem", what, "ulimit -l unlimited before sbatch; LimitMEMLOCK=infinity for slurmd")
    for stack in site.mpi.values():
        offered = stack.ucx_transports
        if verbs and offered and not any(name.startswith("rc") for name in offered):
            what = f"{stack.title}'s UCX {stack.ucx} doesn't see {series(verbs)}, so it would use TCP"
            yield Remark("problem", what, "use a UCX that was built with verbs, on a node like these")
        elif any("mlx5" in name for name in verbs) and offered and "rc_mlx5" not in offered:
            what = f"{stack.title}'s UCX {stack.ucx} lacks its accelerated mlx5 transports"
            yield Remark("note", what, "use a UCX that was built on a compute node, or the vendor's")


def examine_site(site: Site) -> Iterator[Remark]:
    yield from _examine_networks(site)
    for stack in site.mpi.values():
        for launcher, reason in stack.rejected.items():
            what = f"{stack.title} doesn't start by {launcher}: {reason}"
            yield Remark("note", what, f"none is needed: it starts by {stack.launcher}")
    container = site.container
    if container.user_namespace and not container.shares_namespace:
        what = "each rank gets a user namespace of its own, so large messages within a node are copied twice"
        yield Remark("note", what, "Apptainer 1.3 or later, or its setuid install; compare `runtime: native`")
    if container.user_namespace and container.mode == "sif":
        what = "the image is read through squashfuse, which can hold back many ranks on a node"
        yield Remark("note", what, "compare `runtime: native`, or set shakedown_container.mode to per-node")
    if not site.slurm.exclusive:
        what = "jobs share their nodes, so timings are noisy and counters can't prove an interconnect"
        yield Remark("note", what, "use a partition that allows --exclusive")
    for name, reason in site.privileged.profiles.items():
        if reason:
            yield Remark("note", f"the tuning profile {name} can't work here: {reason}", "change the profile")
    yield from (Remark("note", note, "") for note in site.notes)


def examine(site: Site | None) -> Iterator[Remark]:
    yield from examine_shell(modules.unloaded_environment())
    if site:
        yield from examine_site(site)
    queue = Queue.of(site.as_dict()["slurm"]) if site else Queue({})
    if not queue.has("scontrol"):
        what = "Slurm's commands are not on PATH, so its settings were not examined"
        yield Remark("note" if site else "problem", what, "run this on a login node, or give --site")
        return
    limit = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0]
    has_rdma = (
        any(d.kind not in SOCKET_KINDS for d in site.devices)
        if site
        else Path("/sys/class/infiniband").exists()
    )
    try:
        config = slurm.parse_config(queue.show("config", timeout=30))
        yield from examine_slurm(config, limit >> 10 if limit >= 0 else None, has_rdma)
    except InputError as error:
        yield Remark("problem", str(error), "check SLURM_CONF, and that slurmctld is up")
