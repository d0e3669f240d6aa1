"""One workload at one level of every factor, worked out for a site.

The planner calls this to learn what must be skipped, and the block runner to learn what to launch, so the two
can't disagree.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from shakedown.core import formula
from shakedown.core.levels import Spec, Unavailable, version_tuple
from shakedown.core.levels.interconnect import Network, connect
from shakedown.core.levels.layout import Placement, is_allowed, place
from shakedown.core.levels.tuning import Tuning, isolates_cpus, tune

USABLE_MEMORY = 0.9
ALONE_AT_ONCE = 256  # Steps of a workload that runs on each node alone. Each is an srun on the first node.


@dataclass(frozen=True)
class Configuration:
    site: Spec
    workload: Spec
    factors: Mapping[str, str]
    levels: dict[str, str]  # The factors, and the defaults of the named ones that it doesn't vary.
    stack: Spec
    image: Spec
    in_container: bool
    namespaces: str  # Of a node's ranks: "host", "shared" (one user namespace) or "apart" (one each).
    placement: Placement
    network: Network
    tuning: Tuning
    parameters: dict[str, str]
    env: dict[str, str]  # The workload's own and the study's env. factors.
    seconds: float
    timeout: float

    @property
    def placeholders(self) -> dict[str, str]:
        return _placeholders(self.parameters, self.placement, self.site)


def _placeholders(parameters: Mapping[str, str], placement: Placement, site: Spec) -> dict[str, str]:
    shape = {name: str(getattr(placement, name)) for name in ("nodes", "ranks", "ranks_per_node", "threads")}
    return {**shape, "memory_mb": str(site["node"]["memory_mb"]), **parameters}


def _prefixed(levels: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {name[len(prefix) :]: level for name, level in levels.items() if name.startswith(prefix)}


def _check_program(workload: Spec, site: Spec, stack: Spec, runtime: str) -> None:
    image = site["images"][stack["image"]]
    if workload["runs_in"] != "image":
        return
    if workload["bundle"] and workload["bundle"] not in image["bundles"]:
        reason = image["lacks"].get(workload["bundle"], "add it to shakedown_bundles and deploy again")
        raise Unavailable(f"the image for {stack['title']} has no {workload['bundle']}: {reason}")
    if runtime == "native" and version_tuple(image["glibc_needed"]) > version_tuple(site["node"]["glibc"]):
        raise Unavailable(
            f"the image's programs need glibc {image['glibc_needed']}, and the nodes have "
            f"{site['node']['glibc']}; they run only in the container"
        )


def _check_requirements(workload: Spec, values: Mapping[str, str]) -> None:
    def holds(condition: str, ranks: int) -> bool:
        return bool(formula.evaluate(condition, {**values, "ranks": str(ranks)}))

    def works(ranks: int) -> bool:
        return is_allowed(ranks, workload["ranks"]) and all(holds(c, ranks) for c in conditions.values())

    conditions, asked = workload["requires"], int(values["ranks"])
    for reason, condition in conditions.items():
        if not holds(condition, asked):
            sides = range(asked - 1, 0, -1), range(asked + 1, asked + 1000)
            near = sorted(count for side in sides for count in islice(filter(works, side), 2))
            cure = f"the nearest counts that work are {', '.join(map(str, near))}"
            raise Unavailable(
                f"it can't run on {asked} rank(s), since {reason}; {cure if near else 'change its parameters'}"
            )


def _check_memory(workload: Spec, size: Spec, values: Mapping[str, str], site: Spec) -> None:
    each = size["memory_mb_per_rank"] + size["memory_mb"] / int(values["ranks"])
    each += formula.evaluate(workload["memory_mb_per_rank"], values)
    needed = each * int(values["ranks_per_node"])
    if needed > USABLE_MEMORY * site["node"]["memory_mb"]:
        raise Unavailable(
            f"it needs about {needed:,.0f} MB a node, and the nodes have {site['node']['memory_mb']:,}; "
            "use a smaller size or more nodes"
        )


def configure(plan: Spec, name: str, factors: Mapping[str, str]) -> Configuration:
    """Raises Unavailable if the site can't run it as labelled."""
    site, workload = plan["site"], plan["workloads"][name]
    in_own_image = workload["runs_in"] == "image"
    usual_runtime = "native" if workload["runs_in"] == "host" else "apptainer"
    levels = {
        "interconnect": "auto",
        "mpi": next(iter(site["mpi"])),
        "layout": "default",
        "tuning": "default",
    }
    levels |= {"runtime": usual_runtime, "size": workload["size"], **factors}
    if not in_own_image and levels["runtime"] != usual_runtime:
        raise Unavailable(f"it is not in Shakedown's image, so its only runtime is {usual_runtime}")
    reboots = site["slurm"]["reboots"] and plan["tunings"][levels["tuning"]]["feature"]
    if (workload["disruptive"] or reboots) and not (
        site["allow_disruptive"] or "reservation" in site["slurm"]["options"]
    ):
        harm = "reboot nodes" if reboots else "disturb other users"
        raise Unavailable(f"it can {harm}; use a reservation, or set shakedown_allow_disruptive")
    if levels["size"] not in workload["sizes"]:
        raise Unavailable(f"it has no size '{levels['size']}', only {', '.join(workload['sizes'])}")
    stack, size = site["mpi"][levels["mpi"]], workload["sizes"][levels["size"]]
    _check_program(workload, site, stack, levels["runtime"])

    counts = {
        key: int(levels[key]) for key in ("nodes", "ranks", "ranks_per_node", "threads") if key in levels
    }
    layout = plan["layouts"][levels["layout"]] | {
        k: counts[k] for k in ("ranks_per_node", "threads") if k in counts
    }
    level = plan["interconnects"][levels["interconnect"]]
    nodes = counts.get("nodes", 1 if level["transport"] == "shm" else None)
    sized = {**workload, "ranks": size["ranks"] or workload["ranks"]}
    placement = place(layout, sized, site, nodes, counts.get("ranks"))
    parameters = workload["parameters"] | size["parameters"] | workload["fixed"] | _prefixed(levels, "param.")
    values = _placeholders(parameters, placement, site)
    try:
        _check_requirements(sized, values)
        parameters |= formula.as_words(workload["computed"], values)
        values |= parameters
        _check_memory(workload, size, values, site)
    except formula.FormulaError as error:
        raise Unavailable(f"its formula {error}") from None

    in_container, container = levels["runtime"] == "apptainer", site["container"]
    namespaces = "host"
    if in_container and container["user_namespace"] and placement.ranks_per_node > 1:
        namespaces = "shared" if container["shares_namespace"] else "apart"
    image = site["images"][stack["image"]]
    glibc = site["node"]["glibc"] if not in_container else image["glibc"] if in_own_image else ""
    tuning = tune(plan["tunings"][levels["tuning"]], plan["tunings"].values(), site, stack, glibc)
    if tuning.spec["profile"] in site["privileged"]["smt_off"] and (
        layout["smt"] or layout["reserve_threads"]
    ):
        raise Unavailable(f"the layout uses hardware threads, and '{tuning.spec['profile']}' turns them off")
    tasks = placement.ranks_per_node * placement.threads
    if tasks > 1 and not placement.bind and isolates_cpus(tuning.spec, site["node"]):
        raise Unavailable(
            "with isolcpus the kernel would leave unbound ranks on one CPU; use a layout that binds"
        )
    if stack["launcher"] == "mpirun" and (tuning.step_options or placement.masks or workload["alone"]):
        raise Unavailable(f"it needs srun, and {stack['title']} starts only by mpirun here")

    seconds = size["seconds"] + site.get("launch_seconds", 0)
    return Configuration(
        site=site,
        workload=workload,
        factors=factors,
        levels=levels,
        stack=stack,
        image=image,
        in_container=in_container,
        namespaces=namespaces,
        placement=placement,
        network=connect(level, site, stack, placement.nodes, namespaces == "apart"),
        tuning=tuning,
        parameters=parameters,
        env={key: text.format_map(values) for key, text in workload["env"].items()}
        | _prefixed(levels, "env."),
        seconds=seconds * (math.ceil(placement.nodes / ALONE_AT_ONCE) if workload["alone"] else 1),
        timeout=plan["timeout"] or 60 + 10 * seconds,
    )
