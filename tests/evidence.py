"""What collectors would give on hardware that both labs lack, through the real sampler from a sysfs tree."""

import tempfile

from machines import Machine
from node_tree import NodeTree

from shakedown.core.counters import Sampler
from shakedown.node import hardware

USUAL = ("eno1", "ib0", "mlx5_0:1", "mlx5_1:1")


def carry(tree, moved, packet_bytes, usual):
    """`moved` has each device's bytes: all that it sent and received, or those two."""
    both = dict.fromkeys(usual, 0) | moved
    both = {name: tuple(map(int, n if isinstance(n, tuple) else (n / 2, n / 2))) for name, n in both.items()}
    tree.netdevs(**{name: pair for name, pair in both.items() if ":" not in name and "cxi" not in name})
    for name, (sent, received) in both.items():
        if name.startswith("efa"):
            tree.efa(name[:-2], sent, received)
        elif name.startswith("cxi"):
            tree.cassini(name, sent, received)
        elif ":" in name:
            tree.port(name[:-2])
            tree.write(
                f"sys/class/infiniband/{name[:-2]}/ports/1/counters",
                port_xmit_data=sent // 4,
                port_rcv_data=received // 4,
                port_xmit_packets=sent // packet_bytes,
                port_rcv_packets=received // packet_bytes,
            )


def collected(moved, packet_bytes, usual, prepare):
    """What a collector gives for ten seconds on one of the example site's nodes, but for its ranks."""
    with tempfile.TemporaryDirectory() as root:
        tree, clock = NodeTree(root), iter((0, 10))
        Machine(root).regular(sockets=2, cores=8, threads=2)
        carry(tree, dict.fromkeys(moved, 0), packet_bytes, usual)
        prepare(tree)
        sampler = Sampler(tree.root, lambda: next(clock))
        sampler.start()
        carry(tree, moved, packet_bytes, usual)
        return hardware.identity(tree.root, {}) | sampler.stop()


def nodes(
    cpus=("0",),
    lanes=(),
    moved=None,
    seen=None,
    packet_bytes=4096,
    usual=USUAL,
    prepare=lambda tree: None,
    **more,
):
    told = collected(moved or {}, packet_bytes, usual, prepare)
    return {
        host: {
            **told,
            "boot_id": host,
            "hostname": host,
            "ranks": [
                {
                    "rank": index * len(cpus) + local,
                    "cpus": own,
                    "given_cpus": own,
                    "threads": 1,
                    "ran_on": [],
                }
                for local, own in enumerate(cpus)
            ],
            "seen": seen or {},
            "ucx_lanes": list(lanes),
            "ucx_warnings": [],
            "profile": {"active": "", "knobs": {}, "reason": ""},
            **more,
        }
        for index, host in enumerate(("a", "b"))
    }
