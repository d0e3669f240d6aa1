"""Look up the workloads, factors and levels that a study names."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from shakedown.core import factors, results
from shakedown.core.errors import match_name, suggest, suggest_item
from shakedown.core.factors.base import StudyError
from shakedown.core.factors.filesystem import NONE_NAMED
from shakedown.core.factors.size import usual_size
from shakedown.core.model.plan import Plan
from shakedown.core.model.site import StackDict
from shakedown.core.model.workload import PlannedWorkload
from shakedown.core.schema import FORMAT, Scaling
from shakedown.image.bundles import own_bundle_name
from shakedown.spec import catalog, workload
from shakedown.spec.site import Site
from shakedown.spec.study import Entry, Study
from shakedown.spec.workload import Workload
from shakedown.spec.yamlfile import Document, Place

L = TypeVar("L")
GROUP = 64  # The most nodes in a job of `every_node`, unless the study says.
_ALWAYS_KEPT = ("auto", "default", "tcp")  # Definitions that plan.json holds even if the study names none.


@dataclass(frozen=True)
class Row:
    """A workload, with the levels that it is crossed with."""

    workload: str
    factors: dict[str, list[str]]
    repeats: int | None
    elastic: bool = False  # Its `nodes` are only the most that it may have.


@dataclass(frozen=True)
class Resolved:
    plan: Plan
    rows: list[Row]
    baseline: dict[str, str]
    notes: list[str]
    sources: dict[str, Path]  # The files of the user's own workloads.
    shares: dict[str, float]  # By workload, of the site's mix. They add up to 1.


def whole_catalog(study: Study, site: Site) -> Plan:
    """A plan with every level that the study could name, and no workload yet."""
    interconnects = catalog.interconnects(site) | study.interconnects
    tunings, layouts = catalog.tunings(site) | study.tunings, catalog.layouts(site) | study.layouts
    return {
        "format": FORMAT,
        "site": site.as_dict(),
        "workloads": {},
        "timeout": study.timeout,
        "timeline": study.timeline,
        "energy": study.energy
        or bool(study.search and study.search.metric.lower() in results.ENERGY_METRICS),
        "filesystems": {
            name: level.as_dict() for name, level in (site.filesystems | study.filesystems).items()
        },
        "interconnects": {name: level.as_dict() for name, level in interconnects.items()},
        "tunings": {name: level.as_dict() for name, level in tunings.items()},
        "layouts": {name: level.as_dict() for name, level in layouts.items()},
    }


def _without_unused_levels(plan: Plan, rows: list[Row]) -> Plan:
    def used(factor: str, defined: dict[str, L]) -> dict[str, L]:
        names = {*_ALWAYS_KEPT, *(level for row in rows for level in row.factors.get(factor, ()))}
        return {name: level for name, level in defined.items() if name in names}

    return {
        **plan,
        "interconnects": used("interconnect", plan["interconnects"]),
        "tunings": used("tuning", plan["tunings"]),
        "layouts": used("layout", plan["layouts"]),
    }


def scaling_of(described: PlannedWorkload) -> Scaling | None:
    """As the study runs it."""
    size = described["sizes"].get(described["size"])
    chosen = (described["parameters"] | (size["parameters"] if size else {}) | described["fixed"]).get(
        "scaling"
    )
    return "weak" if chosen == "weak" else "strong" if chosen == "strong" else described["scaling"]


class _Resolver:
    def __init__(self, document: Document, study: Study, site: Site, chosen: int) -> None:
        self.document, self.study, self.chosen = document, study, chosen
        self.plan = whole_catalog(study, site)
        self.notes: list[str] = []
        self.sources: dict[str, Path] = {}

    def find_workload(self, entry: Entry, place: Place) -> Workload:
        if catalog.is_path(entry.name):
            path = Path(self.document.name).parent / entry.name
            if not path.is_file():
                raise self.document.error(
                    place,
                    f"there is no file {path}; give a path from {path.cwd() / Path(self.document.name).parent}",
                )
            own = workload.load(path)
            self.sources[entry.label or own.name] = path.resolve()
            return own
        files = catalog.shipped("workloads")
        if name := match_name(entry.name, files):
            return workload.load(files[name])
        proxies = {original: each for each in catalog.workloads().values() for original in each.stands_for}
        if original := match_name(entry.name, proxies):
            proxy = proxies[original]
            self.notes.append(
                f"{original} is not run: {proxy.name} stands for it, and its results are its own."
            )
            return proxy.model_copy(deep=True)
        raise self.document.error(
            place, f"unknown workload '{entry.name}'; {suggest_item(entry.name, [*files, *proxies])}"
        )

    def add_workload(self, entry: Entry, place: Place) -> str:
        """Its name in this study."""
        found = self.find_workload(entry, place)
        label = entry.label or found.name
        if label in self.plan["workloads"]:
            raise self.document.error(place, f"{label} is listed twice; give one another name with `as`")
        for name in sorted(entry.parameters.keys() - found.parameters.keys()):
            message = f"{found.name} has no parameter '{name}'; {suggest(name, found.parameters)}"
            raise self.document.error((*place, "parameters", name), message)
        self.plan["workloads"][label] = {
            **found.as_dict(),
            "name": label,
            "bundle": own_bundle_name(found) if found.build else found.bundle,
            "size": usual_size(found.sizes),
            "fixed": entry.parameters,
            "timeout": entry.timeout,
        }
        if entry.alone and found.server:
            raise self.document.error((*place, "alone"), f"{label} runs in pairs; remove `alone`")
        if entry.alone and found.mpi and any(each["launcher"] == "mpirun" for each in self.stacks()):
            self.notes.append(
                f"{label} runs on the nodes together, since only srun can start it on each alone."
            )
        elif entry.alone:
            self.plan["workloads"][label]["alone"] = True
        return label

    def stacks(self) -> list[StackDict]:
        every = list(self.plan["site"]["mpi"].values())
        return every if "mpi" in map(str.lower, self.study.factors) else every[:1]

    def choose_size(self, label: str, entry: Entry, place: Place) -> None:
        chosen = self.plan["workloads"][label]
        if entry.size:
            chosen["size"] = self.level("size", entry.size, (*place, "size"))[0]
        elif self.study.size:
            wanted = self.level("size", self.study.size, ("size",))[0]
            if wanted in chosen["sizes"]:
                chosen["size"] = wanted
            else:
                self.notes.append(f"{label} has no size '{wanted}', so it runs at '{chosen['size']}'.")

    def factor(self, text: str, place: Place) -> str:
        workloads = self.plan["workloads"].values()
        try:
            for each in factors.FACTORS:
                if name := each.parse_name(text, workloads):
                    return name
        except StudyError as error:
            raise self.document.error(place, str(error)) from None
        known = [name for each in factors.FACTORS for name in each.names(workloads)]
        fix = f"write env.{text} for a variable" if text.isupper() else suggest(text, known)
        raise self.document.error(place, f"unknown factor '{text}'; {fix}")

    def level(self, factor: str, text: str, place: Place) -> list[str]:
        site = self.plan["site"]
        most = min(site["slurm"]["nodes"], self.chosen or site["slurm"]["nodes"])  # Where `up to` stops.
        narrowed: Plan = {**self.plan, "site": {**site, "slurm": {**site["slurm"], "nodes": most}}}
        try:
            return factors.find(factor).parse_level(text, narrowed)
        except StudyError as error:
            raise self.document.error(place, str(error)) from None

    def crossing(self, given: dict[str, list[str]], place: Place) -> dict[str, list[str]]:
        resolved: dict[str, list[str]] = {}
        for name, levels in given.items():
            factor = self.factor(name, (*place, name))
            if factor in resolved or len(set(levels)) < len(levels):
                raise self.document.error(
                    (*place, name), f"{factor}, or one of its levels, is given twice; keep one"
                )
            found = (
                x
                for index, level in enumerate(levels)
                for x in self.level(factor, level, (*place, name, index))
            )
            resolved[factor] = list(dict.fromkeys(found))
        return resolved

    def row(self, label: str, entry: Entry, common: dict[str, list[str]], place: Place) -> Row:
        def applies(factor: str) -> bool:
            return bool(factors.find(factor).parse_name(factor, [self.plan["workloads"][label]]))

        dropped = {self.factor(name, (*place, "without")) for name in entry.without}
        crossed = {name: levels for name, levels in common.items() if name not in dropped and applies(name)}
        for factor, levels in self.crossing(entry.factors, (*place, "factors")).items():
            if not applies(factor):
                message = f"{label} has no {factor}; move that factor to the workload that has it"
                raise self.document.error((*place, "factors", factor), message)
            crossed[factor] = levels
        given = {
            name.strip().lower(): levels for name, levels in (self.study.factors | entry.factors).items()
        }
        elastic = "nodes" in crossed and all("up to" in level.lower() for level in given["nodes"])
        described = self.plan["workloads"][label]
        takes_all = described["compares_nodes"] or (self.study.every_node and described["alone"])
        if self.chosen and takes_all and not crossed.keys() & {"nodes", "ranks"}:
            most = GROUP if self.study.every_node else self.chosen
            crossed["nodes"], elastic = self.level("nodes", f"up to {most}", place), True
        return Row(label, crossed, entry.repeats, elastic)

    def shares(self, entries: Mapping[str, tuple[Entry, Place]]) -> dict[str, float]:
        given = {label: entry.share for label, (entry, _) in entries.items() if entry.share}
        for label in given:
            described, place = self.plan["workloads"].get(label), (*entries[label][1], "share")
            if not described or described["alone"] or "time" not in described["metrics"]:
                raise self.document.error(place, f"{label} lists no `time` of a whole job; remove its share")
            if scaling_of(described) == "weak":
                fix = "set its parameter `scaling` to strong, or take its strong form"
                raise self.document.error(place, f"{label} gives a larger machine more work; {fix}")
        return {label: share / sum(given.values()) for label, share in given.items()}

    def baseline(self, rows: list[Row]) -> dict[str, str]:
        chosen = {}
        for name, level in self.study.baseline.items():
            place = ("baseline", name)
            factor = self.factor(name, place)
            offered = dict.fromkeys(x for row in rows for x in row.factors.get(factor, ()))
            chosen[factor] = self.level(factor, level, place)[0]
            if chosen[factor] not in offered:
                fix = suggest(level, offered) if offered else f"add {factor} under `factors`"
                raise self.document.error(
                    place, f"the baseline '{level}' is not a level of {factor} here; {fix}"
                )
        return chosen


def resolve(document: Document, study: Study, site: Site, chosen: int = 0) -> Resolved:
    """`chosen` is how many nodes the study is for, if it names them or runs on every one."""
    resolver = _Resolver(document, study, site, chosen)
    listed = [(entry, ("workloads", index)) for index, entry in enumerate(study.workloads)]
    entries = {resolver.add_workload(entry, place): (entry, place) for entry, place in listed}
    common = resolver.crossing(study.factors, ("factors",))
    rows = [resolver.row(label, entry, common, place) for label, (entry, place) in entries.items()]
    for label, (entry, place) in entries.items():
        resolver.choose_size(label, entry, place)
    for row in (row for row in rows if not all(row.factors.values())):
        del resolver.plan["workloads"][row.workload]
        if not resolver.plan["filesystems"] and not study.every_node:
            resolver.notes.append(f"{row.workload} is left out: {NONE_NAMED}.")
    if not (rows := [row for row in rows if all(row.factors.values())]):
        raise document.error((), f"none of it can run on this site: {NONE_NAMED}")
    plan = _without_unused_levels(resolver.plan, rows)
    return Resolved(
        plan, rows, resolver.baseline(rows), resolver.notes, resolver.sources, resolver.shares(entries)
    )
