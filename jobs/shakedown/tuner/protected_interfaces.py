"""The interfaces that carry Slurm or network storage, which are never retuned."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TypedDict

from shakedown.tuner.host import Host, TunerRefusal
from shakedown.tuner.slurm import SlurmClient

NET = "/sys/class/net"
# File systems whose mounts name every server, and those whose mounts don't.
_SERVERS_NAMED = re.compile(r"nfs4?|cifs|smb3")
_SERVERS_HIDDEN = re.compile(
    r"lustre|gpfs|beegfs|ceph|wekafs|panfs|pvfs2|afs|dvs|fuse\.(glusterfs|ceph.*|daos|sshfs|quobyte|juicefs)"
)
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])")


class _Link(TypedDict, total=False):
    """An interface, as `ip -json address` lists it."""

    ifname: str
    addr_info: list[dict[str, object]]


class ProtectedInterfaces:
    def __init__(self, host: Host, slurm: SlurmClient) -> None:
        self._host, self._slurm = host, slurm

    def _storage_servers(self) -> Iterator[tuple[str, str]]:
        for line in self._host.read("/proc/mounts").splitlines():
            source, place, kind, options = line.split()[:4]
            if _SERVERS_NAMED.fullmatch(kind):
                yield from ((found, place) for found in re.findall(r"(?:^|,)addr=([^,]+)", options))
            elif _SERVERS_HIDDEN.fullmatch(kind):
                if self._host.config.storage_interfaces is None:
                    raise TunerRefusal(
                        f"the mount of {place} ({kind}) doesn't tell which interfaces it uses; "
                        "list them in tuning_storage_interfaces"
                    )
                yield from ((found, place) for found in _IPV4.findall(source))
        for name in self._host.glob("/sys/class/iscsi_connection/*/persistent_address"):
            yield self._host.read(name), "an iSCSI disk"
        for name in self._host.glob("/sys/class/nvme/*/address"):
            if self._host.read_or_empty(f"{posixpath.dirname(name)}/transport") in ("tcp", "rdma"):
                for found in re.findall(r"(?:^|,)traddr=([^,]+)", self._host.read(name)):
                    yield found, "an NVMe-oF disk"

    def _interfaces_towards(self, name: str) -> Iterator[str]:
        """The interface that has this address, or else the one that its route leaves by."""
        for address in self._host.addresses(name):
            owners = [
                link["ifname"]
                for link in self._links
                if any(entry.get("local") == address for entry in link.get("addr_info", []))
            ]
            try:
                routes = [] if owners else json.loads(self._host.run("ip", "-json", "route", "get", address))
            except OSError as error:
                if "unreachable" not in str(error):  # A name's IPv6 address is, on a node without IPv6.
                    raise
                routes = []
            yield from owners + [route["dev"] for route in routes]

    @cached_property
    def _links(self) -> list[_Link]:
        return list(json.loads(self._host.run("ip", "-json", "address")))

    def _with_lower_interfaces(self, interface: str) -> set[str]:
        """The interface and all below it: a bond's members, a VLAN's or an InfiniBand partition's parent."""
        lower = [name.rpartition("/lower_")[2] for name in self._host.glob(f"{NET}/{interface}/lower_*")]
        lower += self._host.read_or_empty(f"{NET}/{interface}/parent").split()
        return {interface}.union(*map(self._with_lower_interfaces, lower))

    @cached_property
    def _traffic_by_interface(self) -> dict[str, str]:
        """Each protected interface, and the traffic that it carries."""
        found = dict.fromkeys(self._host.config.storage_interfaces or (), "network storage")
        try:
            ends = [*self._storage_servers(), *((name, "Slurm") for name in self._slurm.addresses())]
            found |= {interface: load for name, load in ends for interface in self._interfaces_towards(name)}
        except (OSError, ValueError) as error:
            raise TunerRefusal(f"which interfaces carry Slurm and storage can't be told: {error}") from None
        if "Slurm" not in found.values():
            raise TunerRefusal(
                "no route leads to Slurm's addresses, so its interface can't be told; check NodeAddr"
            )
        return {
            part: load for interface, load in found.items() for part in self._with_lower_interfaces(interface)
        }

    def refuse_if_protected(self, interface: str) -> None:
        for part in sorted(self._with_lower_interfaces(interface) & set(self._traffic_by_interface)):
            raise TunerRefusal(
                f"{part} carries {self._traffic_by_interface[part]}, and is never retuned; choose another interface"
            )

    def interrupts(self) -> set[str]:
        """The protected interfaces' interrupts. Those of a virtio interface belong to its parent PCI device."""
        places = [
            f"{NET}/{name}/device{up}/msi_irqs" for name in self._traffic_by_interface for up in ("", "/..")
        ]
        found = {
            irq.name for place in map(self._host.path, places) if place.is_dir() for irq in place.iterdir()
        }
        return found | {
            self._host.read_or_empty(f"{NET}/{name}/device/irq") for name in self._traffic_by_interface
        }
