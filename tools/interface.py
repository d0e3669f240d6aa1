"""python -m tools.interface: add what is new to the list of names that users may have written against.

It never takes a name off the list, and a test holds the product to all of it.
"""

import importlib
import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import click
from pydantic import BaseModel

from shakedown.core.counters import COUNTERS
from shakedown.node.exporter.page import HELP
from shakedown.paths import ROOT
from shakedown.spec import catalog
from shakedown.spec.study import Study
from shakedown.spec.workload import Workload
from tools import reference

LIST = ROOT / "tests/released/interface.txt"

_SHIPPED = ("studies", "interconnects", "tunings", "layouts")
_MODULES = (
    *("analysis", "analysis.derived", "analysis.best", "explain", "predict", "profiles", "report"),
    *("core.campaign", "core.counters", "core.profile", "core.schema"),
)

Name = tuple[str, str]  # What has it, and the name itself.
Group = tuple[str, Iterable[str]]


def _commands() -> Iterator[Group]:
    for context in reference.commands():
        *parents, name = context.command_path.split()
        yield " ".join(["command", *parents]), [name]
        for each in context.command.params:
            choices = each.type.choices if isinstance(each.type, click.Choice) else ()
            flags = (*each.opts, *each.secondary_opts) if isinstance(each, click.Option) else ()
            yield f"command {context.command_path}", [*flags, *(f"{each.opts[0]}={c}" for c in choices)]


def _keys(file: str, model: type[BaseModel]) -> Iterator[Group]:
    schema = model.model_json_schema()
    for title, part in {"": schema, **schema["$defs"]}.items():
        yield f"{file} file {title.lower()}".strip(), part.get("properties", ())


def _catalog() -> Iterator[Group]:
    yield from ((f"shipped {kind}", catalog.shipped(kind)) for kind in _SHIPPED)
    for name, workload in catalog.workloads().items():
        for part in ("parameters", "sizes", "metrics"):
            yield f"workload {name} {part}", getattr(workload, part)


def _monitoring() -> Iterator[Group]:
    yield "counters", COUNTERS
    yield "prometheus series", HELP
    for path in (ROOT / "monitoring").rglob("*.yml"):
        yield "prometheus rules", re.findall(r"record: (\S+)", path.read_text())


def _members(kind: type) -> list[str]:
    """Its fields or keys, methods and properties."""
    bases = [base for base in kind.__mro__ if base.__module__.startswith("shakedown.")]
    names = {name for base in bases for name in (*vars(base), *inspect.get_annotations(base))}
    return [name for name in names if not name.startswith("_")]


def _python() -> Iterator[Group]:
    for name in _MODULES:
        module = importlib.import_module(f"shakedown.{name}")
        own = (key for key, value in vars(module).items() if inspect.getmodule(value) is module)
        public = getattr(module, "__all__", None) or [key for key in own if not key.startswith("_")]
        yield f"python {module.__name__}", public
        for key in public:
            if inspect.isfunction(value := getattr(module, key)):
                parameters = enumerate(inspect.signature(value).parameters, 1)
                yield f"python {module.__name__}.{key}", [f"{place}={each}" for place, each in parameters]
            elif inspect.isclass(value):
                yield f"python {module.__name__}.{key}", _members(value)


def present() -> set[Name]:
    groups = [*_commands(), *_keys("study", Study), *_keys("workload", Workload), *_catalog()]
    groups += [
        (f"role {r.name}", reference.variables(r.name)[0]["options"]) for r in reference.ROLES.iterdir()
    ]
    groups += [("playbooks", [path.stem for path in (ROOT / "playbooks").glob("*.yml")])]
    return {(owner, name) for owner, names in (*groups, *_monitoring(), *_python()) for name in names}


def listed() -> set[Name]:
    lines = (line.partition(": ") for line in LIST.read_text().splitlines())
    return {(owner, name) for owner, _, names in lines for name in names.split()}


if __name__ == "__main__":
    owned = defaultdict(list)
    for owner, name in sorted(listed() | present()):
        owned[owner].append(name)
    LIST.write_text("".join(f"{owner}: {' '.join(names)}\n" for owner, names in owned.items()))
