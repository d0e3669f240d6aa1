"""What a study with `energy` can learn on a site."""

from collections.abc import Iterator

from shakedown.core import formatting, results, slurm_energy
from shakedown.core.counters.meters import MOST_DOUBT, is_whole_node
from shakedown.core.model.plan import Plan
from shakedown.core.model.workload import PlannedWorkload
from shakedown.spec.yamlfile import Document


def _sources(plan: Plan) -> list[str]:
    told = plan["site"]["slurm"]["energy"]
    return [*plan["site"]["node"]["meters"], *([slurm_energy.source(told)] if told else [])]


def metrics(plan: Plan, workload: PlannedWorkload) -> list[str]:
    """Those of the best meter that the probe found."""
    if not (plan["energy"] and "time" in workload["metrics"]) or workload["alone"]:
        return []
    sources = _sources(plan)
    only_cpus = sources and not any(map(is_whole_node, sources))
    return [results.OF_CPUS * bool(only_cpus) + name for name in (results.ENERGY, results.ENERGY_DELAY)]


def primary(plan: Plan, workload: PlannedWorkload) -> list[str]:
    added = metrics(plan, workload)
    return ["time", *added] if added else workload["primary"]


def notes(document: Document, plan: Plan) -> Iterator[str]:
    if not plan["energy"]:
        return
    for name, workload in plan["workloads"].items():
        for metric in workload["metrics"].keys() & results.ENERGY_METRICS:
            raise document.error(("energy",), f"{name} has a metric `{metric}` of its own; rename that")
    if not (sources := _sources(plan)):
        yield "The probe found no energy meter that you may read, so expect only times."
    elif not any(map(is_whole_node, sources)):
        yield "Only the CPUs' energy can be read here. It favours low clocks more than that of whole nodes does."
    told = plan["site"]["slurm"]["energy"]
    if told and told["period"] > 1 and not any(map(is_whole_node, plan["site"]["node"]["meters"])):
        least = formatting.span(2 * told["period"] / MOST_DOUBT)
        yield f"Slurm reads its meter every {told['period']:g} s, so a run must last {least} to have an energy."
    if timeless := [name for name, workload in plan["workloads"].items() if not metrics(plan, workload)]:
        yield f"There will be no energy for {formatting.series(timeless)}: it takes a whole job's `time` to a solution."
