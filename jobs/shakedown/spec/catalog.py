"""What is on offer: the shipped workloads, studies and levels, with those that a site adds or has."""

from functools import cache
from pathlib import Path
from typing import TypeVar

from shakedown.core.errors import InputError, suggest
from shakedown.core.model.levels import SOCKET_KINDS
from shakedown.core.model.workload import PlannedWorkload
from shakedown.paths import ROOT
from shakedown.spec import workload, yamlfile
from shakedown.spec.levels import Interconnect, Layout, Tuning
from shakedown.spec.site import Site
from shakedown.spec.study import Study
from shakedown.spec.yamlfile import Model

L = TypeVar("L", bound=Model)


def shipped(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((ROOT / "jobs" / kind).glob("*.yml"))}


@cache
def workloads() -> dict[str, workload.Workload]:
    return {name: workload.load(path) for name, path in shipped("workloads").items()}


def trial_workloads(pingpong_parameters: dict[str, str]) -> tuple[PlannedWorkload, PlannedWorkload]:
    """For Shakedown's own checks: a ping-pong whose two ranks may share a node, and a solver that fits any node."""
    pingpong, solver = (workload.load(shipped("workloads")[name]) for name in ("pingpong", "cg"))
    pingpong.ranks, pingpong.nodes = workload.Ranks(), workload.Counts()
    return (
        {**pingpong.as_dict(), "size": "smoke", "fixed": pingpong_parameters, "timeout": None},
        {**solver.as_dict(), "size": "smoke", "fixed": {"cells": "16x16x16"}, "timeout": None},
    )


def is_path(name: str) -> bool:
    """Of a workload, as against the name of a shipped one."""
    return name.lower().endswith((".yml", ".yaml")) or "/" in name


def find_workload(name: str) -> workload.Workload:
    files = shipped("workloads")
    if not (is_path(name) or name.lower() in files):
        raise InputError(f"{name}: is neither a .yml file nor a shipped workload; {suggest(name, files)}")
    return workload.load(Path(name) if is_path(name) else files[name.lower()])


def find_study(name: str) -> Path:
    studies = shipped("studies")
    if Path(name).is_file():
        return Path(name)
    if name.lower() not in studies:
        raise InputError(
            f"{name}: is neither a file nor a shipped study; {suggest(Path(name).stem, studies)}"
        )
    return studies[name.lower()]


def _levels(kind: str, model: type[L]) -> dict[str, L]:
    return {name: yamlfile.read(path).validate(model) for name, path in shipped(kind).items()}


def interconnects(site: Site | None) -> dict[str, Interconnect]:
    found = {}
    for device in site.devices if site else ():
        if device.kind in SOCKET_KINDS:
            found[f"tcp-{device.name}"] = Interconnect(
                summary=f"TCP over {device.name}", transport="tcp", devices=[device.name]
            )
        elif device.kind in ("infiniband", "roce"):
            name = f"{'ib' if device.kind == 'infiniband' else 'roce'}-{device.name.replace(':', '-')}"
            found[name] = Interconnect(
                summary=f"RDMA over {device.name}", transport="rc", devices=[device.name]
            )
    return _levels("interconnects", Interconnect) | found | (site.interconnects if site else {})


def tunings(site: Site | None) -> dict[str, Tuning]:
    installed = site.privileged.profiles if site else ()
    found = {name: Tuning(summary="A profile that root installed", profile=name) for name in installed}
    return found | _levels("tunings", Tuning) | (site.tunings if site else {})


def layouts(site: Site | None) -> dict[str, Layout]:
    return _levels("layouts", Layout) | (site.layouts if site else {})


def _with_originals(each: workload.Workload) -> str:
    role = "a proxy for" if each.kind == "proxy" else "it stands for"
    return each.summary + (f" ({role} {', '.join(each.stands_for)})" if each.stands_for else "")


def summaries(kind: str, site: Site | None) -> dict[str, str]:
    if kind == "studies":
        return {name: yamlfile.read(path).validate(Study).question for name, path in shipped(kind).items()}
    if kind == "workloads":
        return {name: _with_originals(each) for name, each in workloads().items()}
    if kind == "filesystems":
        named = site.filesystems if site else {}
        return {name: each.summary or f"{each.directory}, on {each.type}" for name, each in named.items()}
    levels = (
        interconnects(site)
        if kind == "interconnects"
        else tunings(site)
        if kind == "tunings"
        else layouts(site)
    )
    return {name: level.summary for name, level in levels.items()}
