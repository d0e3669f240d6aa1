"""Proofs of tunings and of environment variables, as the ranks and the nodes read them back."""

from __future__ import annotations

from collections.abc import Iterator

from shakedown.core import formatting
from shakedown.core.configuration import Configuration
from shakedown.core.formatting import series
from shakedown.core.levels.interconnect import device_variables
from shakedown.core.model.evidence import NodeEvidence, Nodes
from shakedown.core.model.levels import TuningDict
from shakedown.core.proofs import own_ports, tally
from shakedown.core.proofs.common import (
    SILENT,
    TextKey,
    proved,
    refuted,
    seen,
    seen_variable,
    unknown,
    witnesses,
)
from shakedown.core.schema import Claim

_THREAD_MULTIPLE = 3

# Whether a setting held (None: it can't be told), and what was found.
_ReadBack = tuple["bool | None", str]


def _read_back(nodes: Nodes, key: TextKey, wanted: str, name: str) -> _ReadBack:
    found = seen(nodes, key)
    return (found == [wanted], f"{name} read {series(found)}") if found else (None, f"{name} was not read")


def _in_ranks(level: TuningDict, nodes: Nodes) -> Iterator[_ReadBack]:
    if level["thp"] == "off":
        yield _read_back(nodes, "thp_enabled", "0", "THP_enabled")
    if level["malloc_huge_pages"]:
        gained = seen(nodes, "malloc_huge_kb")
        yield (
            (gained[0] > 0, f"a trial malloc got {gained[0]} kB of huge pages") if gained else (None, SILENT)
        )
    if level["async_progress"]:
        threads = min((t["fewest_threads"] for t in map(tally.of, nodes.values()) if t["reports"]), default=0)
        held = seen(nodes, "thread_level") == [_THREAD_MULTIPLE] and threads > 1
        yield held if threads else None, f"{'a' if held else 'no'} progress thread ran in each rank"
    if level["cpu_frequency"].isdigit():
        yield _read_back(nodes, "set_khz", level["cpu_frequency"], "the CPU's set frequency")
    elif level["cpu_frequency"]:
        yield _read_back(nodes, "governor", level["cpu_frequency"], "the governor")


def _foreign_arguments(config: Configuration) -> list[str]:
    """The kernel arguments of the study's other levels, which a node keeps until it is booted again."""
    every = {word for level in config.plan["tunings"].values() for word in level["kernel_arguments"]}
    return sorted(every - set(config.tuning["kernel_arguments"]))


def _on_node(level: TuningDict, foreign: list[str], host: str, node: NodeEvidence) -> Iterator[_ReadBack]:
    profile = node["profile"]
    if profile["active"] != level["profile"]:
        left = (
            f"the tuning profile '{profile['active']}' was active"
            if profile["active"]
            else "no tuning profile was active"
        )
        yield False, f"on {host}, {profile['reason'] or left}"
    elif profile["reason"]:
        yield False, f"on {host}, {profile['reason']}"
    elif level["profile"]:
        yield (
            True,
            "read back: " + series((formatting.level(*knob) for knob in profile["knobs"].items()), 12),
        )
    booted = {part for word in node["cmdline"].split() for part in (word, word.partition("=")[0])}
    for argument in level["kernel_arguments"]:
        held = argument in booted
        yield held, f"booted with {argument}" if held else f"{host} was not booted with {argument}"
    for argument in foreign:
        fault = f"{host} was booted with another level's {argument}; give this level a `feature` of its own"
        yield argument not in booted, fault if argument in booted else f"booted without {argument}"
    if level["os_release"]:
        held = level["os_release"] in f"{node['provenance']['os']} {node['provenance']['kernel']}"
        yield (
            held,
            f"{'the nodes' if held else host} ran {node['provenance']['os']}, {node['provenance']['kernel']}",
        )
    if level["feature"] and not (level["kernel_arguments"] or level["os_release"] or foreign):
        yield None, f"the tuning names nothing to read back for the feature '{level['feature']}'"


def tuning(config: Configuration, nodes: Nodes) -> Claim:
    level, foreign = config.tuning, _foreign_arguments(config)
    findings = [
        *_in_ranks(level, nodes),
        *(f for host, node in nodes.items() for f in _on_node(level, foreign, host, node)),
    ]
    for verdict, outcome in ((refuted, False), (unknown, None), (proved, True)):
        if details := dict.fromkeys(detail for held, detail in findings if held is outcome):
            return verdict("tuning", "; ".join(list(details)[:6]))
    return proved("tuning", "no tuning profile was active")


def environment(config: Configuration, nodes: Nodes) -> Claim | None:
    wanted, network = config.env, config.network
    if network.spread == "nearest" or any(own_ports.counterparts(config, node) for node in nodes.values()):
        # Ranks differ in these by design. The interconnect's proof judges the devices that they used.
        wanted = dict(
            item for item in wanted.items() if item not in device_variables(network.devices).items()
        )
    if not wanted:
        return None
    if witnesses(nodes) < config.placement.ranks:
        return unknown("environment", SILENT)
    for name, value in wanted.items():
        if (found := seen_variable(nodes, name)) != [value]:
            return refuted("environment", f"ranks had {name}={series(found) or '(unset)'}, not {value}")
    for_ucx = [name for name in config.own_env | config.tuning["env"] if name.startswith("UCX_")]
    warnings = [line for node in nodes.values() for line in node["ucx_warnings"] if "unused env" in line]
    for name in for_ucx:
        if any(
            name in line.partition("(")[0].replace(",", " ").replace(";", " ").split() for line in warnings
        ):
            return refuted("environment", f"this UCX has no setting {name}; see `ucx_info -c`")
    if for_ucx and not any(node["ucx_lanes"] for node in nodes.values()):
        return unknown(
            "environment", f"UCX reports no connection, so {series(for_ucx)} may have done nothing"
        )
    return proved("environment", f"every rank had {series(wanted, 6)} as set")
