"""Which devices carry the messages, and how each MPI is told so."""

from __future__ import annotations

from dataclasses import dataclass, field

from shakedown.core.formatting import series
from shakedown.core.levels import Unavailable
from shakedown.core.model.levels import SOCKET_KINDS, InterconnectDict, Transport, Via
from shakedown.core.model.site import DeviceDict, SiteDict, StackDict

RDMA_TRANSPORTS = ("rc", "dc", "ud")
_KINDS = {
    "ethernet": "Ethernet interface",
    "ipoib": "IPoIB interface",
    "infiniband": "InfiniBand port",
    "roce": "RoCE port",
    "omni-path": "Omni-Path port",
    "efa": "EFA device",
    "slingshot": "Slingshot device",
}


@dataclass(frozen=True)
class NetworkPath:
    transport: Transport
    via: str = ""  # ucx, ofi, or native (the MPI's own)
    devices: tuple[str, ...] = ()  # eth1, or mlx5_0:1
    gid_index: int | None = None
    env: dict[str, str] = field(default_factory=dict)


def _choose_devices(level: InterconnectDict, site: SiteDict) -> list[DeviceDict]:
    known = {device["name"]: device for device in site["devices"]}
    for name in level["devices"]:
        if name not in known:
            raise Unavailable(f"the nodes have no device {name}; they have {series(known, 8)}")
        if known[name]["trouble"]:
            raise Unavailable(f"{name} {known[name]['trouble']}")
        if (known[name]["kind"] in SOCKET_KINDS) != (level["transport"] == "tcp"):
            raise Unavailable(f"{level['transport']} can't run over {name}, an {_KINDS[known[name]['kind']]}")
    if level["devices"]:
        return [known[name] for name in level["devices"]]
    kind = level["kind"] or ("ethernet" if level["transport"] == "tcp" else "infiniband")
    usable = [device for device in known.values() if device["kind"] == kind and not device["trouble"]]
    if len(usable) < level["rails"]:
        count = f"only {len(usable)}" if usable else "no"
        raise Unavailable(f"the nodes have {count} working {_KINDS[kind]}")
    return sorted(usable, key=lambda device: -(device["gbit_s"] or 0))[: level["rails"]]


def _choose_via(level: InterconnectDict, stack: StackDict) -> str:
    able: dict[Transport, list[Via]] = {
        "tcp": ["ucx", "ofi", "native"],
        "shm": ["ucx", "native", "ofi"],
        "ofi": ["ofi"],
    }
    ways = [level["via"]] if level["via"] else able.get(level["transport"], ["ucx", "ofi"])
    via = next((way for way in ways if way in stack["transports"]), None)
    if via is None:
        raise Unavailable(f"{stack['title']} is not built for {' or '.join(ways)}")
    return via


def _through_ucx(transport: str, devices: list[str], stack: StackDict, local: str) -> dict[str, str]:
    offered = stack["ucx_transports"]
    if offered and transport != "shm" and not any(name.startswith(transport) for name in offered):
        raise Unavailable(f"UCX {stack['ucx']} offers no {transport} on the nodes, only {series(offered, 8)}")
    env = {"UCX_TLS": f"{local},self" if transport == "shm" else f"{transport},{local},self"}
    if devices:
        env |= {"UCX_NET_DEVICES": ",".join(devices), "UCX_MAX_RNDV_RAILS": str(len(devices))}
    if stack["family"] == "openmpi":
        # Without the two `any`, Open MPI declines UCX over TCP and takes some other path in silence.
        env |= {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}
        env |= {"OMPI_MCA_osc": "ucx,sm", "OMPI_MCA_btl": "self"}
    return env


def _through_ofi(level: InterconnectDict, devices: list[str], stack: StackDict, local: str) -> dict[str, str]:
    transport = level["transport"]
    if len(devices) > 1 and (transport == "tcp" or (transport == "rc" and stack["family"] != "intel")):
        raise Unavailable(f"{stack['title']} goes through libfabric, which would use only {devices[0]}")
    if transport == "tcp":
        env = {"FI_PROVIDER": "tcp", "FI_TCP_IFACE": devices[0]}
    elif transport in RDMA_TRANSPORTS and stack["family"] == "intel":
        env = {"FI_PROVIDER": "mlx", **_through_ucx(transport, devices, stack, local)}
    elif transport == "rc":
        env = {"FI_PROVIDER": "verbs", "FI_VERBS_DEVICE_NAME": devices[0].partition(":")[0]}
    elif transport in RDMA_TRANSPORTS:
        raise Unavailable(
            f"{stack['title']} reaches InfiniBand through libfabric, which can't pick {transport}"
        )
    else:
        env = {"FI_PROVIDER": level["provider"] or "shm"}
    if stack["family"] == "intel":  # A site's module may have set these otherwise.
        env |= {"I_MPI_FABRICS": "shm:ofi", "I_MPI_OFI_PROVIDER": env["FI_PROVIDER"]}
    if stack["family"] == "openmpi":
        env |= {"OMPI_MCA_pml": "cm", "OMPI_MCA_mtl": "ofi", "OMPI_MCA_btl": "self"}
        env["OMPI_MCA_mtl_ofi_provider_include"] = env["FI_PROVIDER"]  # Else it declines tcp and shm.
    return env


def _natively(transport: str, devices: list[str], stack: StackDict) -> dict[str, str]:
    if transport not in ("tcp", "shm"):
        raise Unavailable(f"{stack['title']} has no {transport} of its own; use `via: ucx`")
    if stack["family"] != "openmpi":
        return {"MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE": devices[0]} if devices else {}
    env = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_osc": "^ucx", "OMPI_MCA_btl": "self,vader"}
    if devices:
        env |= {"OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_btl_tcp_if_include": ",".join(devices)}
    return env


def connect(
    level: InterconnectDict, site: SiteDict, stack: StackDict, nodes: int, apart: bool
) -> NetworkPath:
    """`apart`: a node's ranks are in separate user namespaces, and can't read each other's memory."""
    transport, env = level["transport"], {}
    if apart:
        env = {"UCX_POSIX_USE_PROC_LINK": "n", "UCX_TLS": "^cma", "I_MPI_SHM_CMA": "0"}
        env |= {"OMPI_MCA_btl_vader_single_copy_mechanism": "none", "OMPI_MCA_smsc": "^cma"}
    if transport == "auto":
        return NetworkPath(transport, env=env | level["env"])
    if transport == "shm" and nodes > 1:
        raise Unavailable("shared memory doesn't reach between nodes; use it with `nodes: [1]`")
    chosen = [] if transport == "shm" else _choose_devices(level, site)
    names, via = [device["name"] for device in chosen], _choose_via(level, stack)
    local = "posix,sysv" if apart else "sm"
    if via == "ucx":
        env |= _through_ucx(transport, names, stack, local)
    elif via == "ofi":
        env |= _through_ofi(level, names, stack, local)
    else:
        env |= _natively(transport, names, stack)
    if stack["family"] == "openmpi" and transport not in RDMA_TRANSPORTS:
        env["OMPI_MCA_coll"] = "^hcoll,ucc"  # These open InfiniBand by themselves.
    gid_index = None
    if chosen and chosen[0]["kind"] == "roce" and level["gid_index"] != "auto":
        gid_index = chosen[0]["gid_index"] if level["gid_index"] is None else level["gid_index"]
    if via == "ucx" and any(device["kind"] == "roce" and device["under"] for device in chosen):
        # Else UCX ends each connection with an empty write, which on Soft-RoCE may hang MPI_Finalize.
        env["UCX_RC_VERBS_TX_CQ_MODERATION"] = "0"
    if gid_index is not None:
        env |= {"UCX_IB_GID_INDEX": str(gid_index), "FI_VERBS_GID_IDX": str(gid_index)}
    return NetworkPath(transport, via, tuple(names), gid_index, env | level["env"])
