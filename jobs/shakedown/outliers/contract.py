"""A contract as it is applied: each node's kind, and the limits."""

from __future__ import annotations

import codecs
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from shakedown.core import hostlist
from shakedown.core.campaign import CONTRACT, Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.model.workload import WorkloadDict
from shakedown.outliers import limits
from shakedown.outliers.limits import Limit
from shakedown.outliers.measurements import NodeMetric
from shakedown.spec import yamlfile
from shakedown.spec.contract import Terms
from shakedown.spec.yamlfile import Document, Place


@dataclass(frozen=True)
class Contract:
    terms: Terms = field(default_factory=Terms)
    source: bytes = b""  # Empty where there is none, and the defaults hold.
    listed: Mapping[str, str] = field(default_factory=dict)  # The kind of each node that one names.
    stated: tuple[tuple[str, Limit], ...] = ()  # Each limit, after the kind that it is for, if it is for one.

    @property
    def text(self) -> str:
        is_wide = self.source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # As YAML reads it.
        return self.source.decode("utf-16" if is_wide else "utf-8-sig")

    def kind_of(self, node: str) -> str:
        """Empty if it has none."""
        rest = (name for name, kind in self.terms.kinds.items() if not kind.nodes)
        return self.listed.get(node) or next(rest, "")

    def limits(self, nodes: Collection[str]) -> list[Limit]:
        members = {kind: frozenset(n for n in nodes if self.kind_of(n) == kind) for kind in self.terms.kinds}
        own = (replace(limit, nodes=members[kind]) if kind else limit for kind, limit in self.stated)
        return [limit for limit in own if limit.nodes is None or limit.nodes]


def _limits(document: Document, place: Place, texts: list[str]) -> Iterator[Limit]:
    for index, text in enumerate(texts):
        where = str(document.error((*place, "limits", index), "")).removesuffix(": ")
        yield replace(limits.parse(text, where), is_strict=False)


def read(path: Path) -> Contract:
    document = yamlfile.read(path)
    if isinstance(document.data, str) and ("<=" in document.data or ">=" in document.data):
        raise InputError(f"{path}: is a list of limits; give it as --limits, or list them under `limits:`")
    terms, listed = document.validate(Terms), dict[str, str]()
    if len(rest := [name for name, kind in terms.kinds.items() if not kind.nodes]) > 1:
        raise document.error(
            ("kinds", rest[1]), f"only one kind can be for all other nodes; give {rest[1]} `nodes`"
        )
    stated = [("", limit) for limit in _limits(document, (), terms.limits)]
    for name, kind in terms.kinds.items():
        stated += ((name, limit) for limit in _limits(document, ("kinds", name), kind.limits))
        for node in hostlist.expand(kind.nodes):
            if listed.setdefault(node, name) != name:
                raise document.error(
                    ("kinds", name, "nodes"), f"{node} is of the kind {listed[node]} too; keep one"
                )
    return Contract(terms, document.source, listed, tuple(stated))


def of(campaign: Campaign) -> Contract:
    """The one that it was planned with, if there was one."""
    path = campaign.directory / CONTRACT
    if CONTRACT not in campaign.header.get("digests", ()):
        return Contract()
    if campaign.is_edited(CONTRACT):
        raise InputError(
            f"{path}: has changed since the campaign was planned; restore it, or name it with --contract"
        )
    return read(path)


def doubts(contract: Contract, workloads: Mapping[str, WorkloadDict]) -> Iterator[str]:
    """Before any run. A limit in the wrong direction or unit is refused."""
    known = [
        NodeMetric(label, rule["by_node"] or name, rule["unit"], rule["better"], ())
        for label, workload in workloads.items()
        for name, rule in workload["metrics"].items()
        if rule["better"] and rule["unit"]
    ]
    for _, limit in contract.stated:
        replace(limit, where="").select(known)
        if (name := limit.name.rpartition(":")[0]) and name not in workloads:
            fix = "add --soak" if name == "soak" else suggest(name, workloads)
            yield f"{limit.place}: the study doesn't run {name}, so this limit will leave nodes untested; {fix}"
