"""From the names in a study to the things that they name."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from shakedown.core.errors import suggest
from shakedown.core.levels import Spec
from shakedown.core.schema import FORMAT
from shakedown.image.bundles import own_bundle_name
from shakedown.spec import catalog, workload
from shakedown.spec.site import Site
from shakedown.spec.study import Entry, Study
from shakedown.spec.workload import Workload
from shakedown.spec.yamlfile import Document, Model, Place

COUNTS = ("nodes", "ranks", "ranks_per_node", "threads")
_FABRICS = {
    "infiniband": "ib",
    "roce": "roce",
    "ipoib": "ipoib",
    **{n: n for n in ("omni-path", "efa", "slingshot")},
}
_OURS = re.compile("SHAKEDOWN_|LD_PRELOAD$|UCX_LOG_FILE$")


@dataclass(frozen=True)
class Row:
    """A workload, with the levels that it is crossed with."""

    workload: str
    factors: dict[str, list[str]]
    repeats: int | None


@dataclass(frozen=True)
class Resolved:
    plan: Spec  # plan.json: all that a node needs to work out any of the runs.
    rows: list[Row]
    baseline: dict[str, str]
    notes: list[str]


def _match(name: str, known: Collection[str]) -> str | None:
    return name if name in known else next((k for k in known if k.lower() == name.strip().lower()), None)


class _Resolver:
    def __init__(self, document: Document, study: Study, site: Site) -> None:
        self.document, self.study, self.site = document, study, site
        self.notes: list[str] = []
        self.workloads: dict[str, Workload] = {}
        self.levels: dict[str, Mapping[str, Model]] = {
            "interconnect": catalog.interconnects(site) | study.interconnects,
            "tuning": catalog.tunings(site) | study.tunings,
            "layout": catalog.layouts(site) | study.layouts,
        }

    def find_workload(self, entry: Entry, place: Place) -> Workload:
        if entry.name.lower().endswith((".yml", ".yaml")) or "/" in entry.name:
            path = Path(self.document.name).parent / entry.name
            if not path.is_file():
                raise self.document.error(
                    place, f"there is no file {path}; give a path from the study's directory"
                )
            return workload.load(path)
        files = catalog.shipped("workloads")
        if name := _match(entry.name, files):
            return workload.load(files[name])
        proxies = {original: each for each in catalog.workloads().values() for original in each.stands_for}
        if original := _match(entry.name, proxies):
            proxy = proxies[original]
            self.notes.append(
                f"{original} is not run: {proxy.name} stands for it, and its figures are its own."
            )
            return proxy.model_copy(deep=True)
        raise self.document.error(
            place, f"unknown workload '{entry.name}'; {self._hint(entry.name, [*files, *proxies])}"
        )

    @staticmethod
    def _hint(name: str, known: Collection[str]) -> str:
        parts = re.split(r"[,;\s]+", name.strip())
        return (
            f"write a list as [{', '.join(parts)}]"
            if len(parts) > 1 and _match(parts[0], known)
            else suggest(name, known)
        )

    def _named_levels(self, factor: str) -> Collection[str] | None:
        sizes = {size for each in self.workloads.values() for size in each.sizes}
        fixed: dict[str, Collection[str]] = {
            "mpi": self.site.mpi,
            "runtime": ("apptainer", "native"),
            "size": sizes,
        }
        return self.levels.get(factor) or fixed.get(factor)

    def factor(self, name: str, place: Place) -> str:
        kind, _, rest = name.strip().partition(".")
        parameters = {f"param.{p}" for each in self.workloads.values() for p in each.parameters}
        if kind.lower() == "env" and re.fullmatch(r"[A-Za-z_]\w*", rest, re.ASCII):
            if _OURS.match(rest):
                raise self.document.error(place, f"{rest} carries the proofs, so it can't be a factor")
            return f"env.{rest}"
        known = [*COUNTS, *self.levels, "mpi", "runtime", "size", *sorted(parameters)]
        if found := _match(name.replace("-", "_"), known):
            return found
        cure = f"write env.{name} for a variable" if name.isupper() else suggest(name, known)
        raise self.document.error(place, f"unknown factor '{name}'; {cure}")

    def _all(self, factor: str) -> list[str]:
        if factor == "mpi":
            return list(self.site.mpi)
        kinds = {device.kind for device in self.site.devices if not device.trouble}
        fabrics = [name for kind, name in _FABRICS.items() if kind in kinds]
        return list(self.site.interconnects) or ["tcp", *fabrics]

    def _count(self, factor: str, level: str, place: Place) -> str:
        """16, or with a node's `cores` or `sockets`, 4*cores. `up to` keeps it to what the site has."""
        node = self.site.node
        units = {"": 1, "cores": sum(map(len, node.cores)), "sockets": node.sockets}
        pattern = r"(up to )?(\d{1,9})?\s*\*?\s*(cores|sockets|)"
        match = re.fullmatch(pattern, level.strip().lower(), re.ASCII)
        if not match or not (match[2] or match[3]) or int(match[2] or 1) == 0:
            raise self.document.error(
                place, f"{factor} has '{level}'; write whole numbers from 1, as in [2, 4]"
            )
        count = int(match[2] or 1)
        most = self.site.slurm.nodes * (units["cores"] if factor == "ranks" and not match[3] else 1)
        return str((min(count, most) if match[1] else count) * units[match[3]])

    def level(self, factor: str, level: str, place: Place) -> list[str]:
        known = self._named_levels(factor)
        if factor in COUNTS:
            return [self._count(factor, level, place)]
        if known is None:
            return [level]
        if found := _match(level, known):
            return [found]
        if level.lower() == "all" and factor in ("mpi", "interconnect"):
            return self._all(factor)
        raise self.document.error(place, f"unknown {factor} '{level}'; {self._hint(level, known)}")

    def factors(self, given: dict[str, list[str]], place: Place) -> dict[str, list[str]]:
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

    def describe(self, label: str, entry: Entry, place: Place) -> Spec:
        chosen = self.workloads[label]
        for name in sorted(entry.parameters.keys() - chosen.parameters.keys()):
            message = f"{chosen.name} has no parameter '{name}'; {suggest(name, chosen.parameters)}"
            raise self.document.error((*place, "parameters", name), message)
        size = "quick" if "quick" in chosen.sizes else next(iter(chosen.sizes))
        if entry.size:
            size = self.level("size", entry.size, (*place, "size"))[0]
        elif self.study.size:
            wanted = self.level("size", self.study.size, ("size",))[0]
            if wanted in chosen.sizes:
                size = wanted
            else:
                self.notes.append(f"{label} has no size '{wanted}', so it runs at '{size}'.")
        described = chosen.model_dump(exclude={"build"}) | {
            "name": label,
            "size": size,
            "fixed": entry.parameters,
        }
        if chosen.build:
            described["bundle"] = own_bundle_name(chosen)
        return described

    def row(self, label: str, entry: Entry, common: dict[str, list[str]], place: Place) -> Row:
        dropped = {self.factor(name, (*place, "without")) for name in entry.without}
        dropped |= {
            f for f in common if f.startswith("param.") and f[6:] not in self.workloads[label].parameters
        }
        factors = {name: levels for name, levels in common.items() if name not in dropped}
        for factor, levels in self.factors(entry.factors, (*place, "factors")).items():
            if factor.startswith("param.") and factor[6:] not in self.workloads[label].parameters:
                raise self.document.error(
                    (*place, "factors", factor), f"{label} has no parameter '{factor[6:]}'"
                )
            factors[factor] = levels
        return Row(label, factors, entry.repeats)

    def baseline(self, rows: list[Row]) -> dict[str, str]:
        chosen = {}
        for name, level in self.study.baseline.items():
            place = ("baseline", name)
            factor = self.factor(name, place)
            offered = dict.fromkeys(x for row in rows for x in row.factors.get(factor, ()))
            chosen[factor] = self.level(factor, level, place)[0]
            if chosen[factor] not in offered:
                cure = suggest(level, offered) if offered else f"add {factor} under `factors`"
                raise self.document.error(
                    place, f"the baseline '{level}' is not a level of {factor} here; {cure}"
                )
        return chosen


def resolve(document: Document, study: Study, site: Site) -> Resolved:
    resolver = _Resolver(document, study, site)
    entries = {}
    for index, entry in enumerate(study.workloads):
        found = resolver.find_workload(entry, ("workloads", index))
        label = entry.label or found.name
        if label in entries:
            raise document.error(
                ("workloads", index), f"{label} is listed twice; give one another name with `as`"
            )
        resolver.workloads[label], entries[label] = found, (entry, ("workloads", index))
    common = resolver.factors(study.factors, ("factors",))
    rows = [resolver.row(label, entry, common, place) for label, (entry, place) in entries.items()]
    plan = {
        "format": FORMAT,
        "site": site.model_dump(),
        "workloads": {
            label: resolver.describe(label, entry, place) for label, (entry, place) in entries.items()
        },
        "timeout": study.timeout,
        "timeline": study.timeline,
    }
    for factor, known in resolver.levels.items():
        used = {"auto", "default", "tcp", *(level for row in rows for level in row.factors.get(factor, ()))}
        plan[f"{factor}s"] = {name: level.model_dump() for name, level in known.items() if name in used}
    return Resolved(plan, rows, resolver.baseline(rows), resolver.notes)
