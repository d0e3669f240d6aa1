"""A few lines of shell, run in each rank, for a network whose devices are not the same for every rank."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from shakedown.core.configuration import Configuration
from shakedown.core.hostlist import expand_cpus
from shakedown.core.levels import ports
from shakedown.core.levels.interconnect import device_variables
from shakedown.core.model.evidence import NodeIdentity
from shakedown.core.model.site import DeviceDict

FIRST_CPU = r"$(sed -n 's/^Cpus_allowed_list:[^0-9]*\([0-9]*\).*/\1/p' /proc/self/status)"


def _exports(config: Configuration, names: Sequence[str]) -> str:
    """A variable that the user set stays as they set it."""
    planned, own = (device_variables(each) for each in (config.network.devices, names))
    changed = {name: own[name] for name in own if config.env.get(name) == planned[name] != own[name]}
    return "".join(f"export {name}={shlex.quote(value)}; " for name, value in changed.items())


def _case(subject: str, branches: Mapping[str, Collection[object]], otherwise: str) -> str:
    """`branches` has the values for which each piece of script is run."""
    others = [
        f"{'|'.join(shlex.quote(str(value)) for value in values)}) {script};; "
        for script, values in branches.items()
        if script != otherwise
    ]
    return f"case {subject} in {''.join(others)}*) {otherwise};; esac; " if others else otherwise


def _for_node(config: Configuration, names: Sequence[str], devices: Sequence[DeviceDict]) -> str:
    own = ports.named(names, devices) if config.network.spread == "nearest" else []
    by_cpu: dict[str, list[int]] = defaultdict(list)
    for cpus in map(expand_cpus, own[0]["distances"] if own else ()):
        by_cpu[_exports(config, ports.nearest(own, cpus[0]))] += cpus
    return _case(FIRST_CPU, by_cpu, _exports(config, names))


def wrapper(config: Configuration, nodes: Mapping[str, NodeIdentity]) -> list[str]:
    """The words before the program, if any are needed. Without `nodes`, all are taken to be like the site's."""
    network = config.network
    if not network.devices:
        return []
    by_host = defaultdict(list)
    for node in nodes.values():
        script = _for_node(config, ports.on_node(network, config.site, node), node.get("ports", ()))
        by_host[script].append(node.get("hostname"))
    usual = _for_node(config, network.devices, config.site["devices"])
    script = _case('"$(uname -n)"', by_host, usual)
    return ["/bin/sh", "-c", script + 'exec "$@"', "choose-ports"] if script else []
