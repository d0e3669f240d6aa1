"""An acceptance on a real kernel: perftest on each RDMA port, a port that is down, and memory that is offline."""

import contextlib

import pytest
from bench.cluster import wait_until
from guests import as_root, claim

from shakedown.outliers import contract, formats
from shakedown.outliers.detection import find
from shakedown.outliers.draft import draft

pytestmark = [pytest.mark.vm, pytest.mark.extended, pytest.mark.timeout(3600)]

STUDY = {"workloads": ["port-rdma"], "every_node": True, "nodelist": "n[1-2]", "size": "smoke"}
# Some blocks hold the kernel's own pages, and stay. It prints the first that goes.
OFFLINE = """
for block in $(ls -dr /sys/devices/system/memory/memory[0-9]*); do
    if timeout 60 sh -c "echo offline > $block/state" 2> /dev/null; then echo "$block"; exit; fi
done; exit 1
"""


@contextlib.contextmanager
def faulty(node):
    block = as_root(OFFLINE, node).strip()
    as_root("ip link set eth2 down", node)
    try:
        yield
    finally:
        as_root(f"ip link set eth2 up; echo online > {block}/state", node)
        wait_until(
            lambda: "ACTIVE" in as_root("cat /sys/class/infiniband/rxe1/ports/1/state", node), "the port"
        )


def test_each_rdma_port_is_measured_and_a_node_is_held_to_the_contract_drafted_from_it(cluster, tmp_path):
    healthy = cluster.run({"name": "healthy", **STUDY})
    (run,) = healthy.runs
    assert (run["status"], run["reason"], claim(run, "port")["verdict"]) == ("ok", "", "proved"), (
        healthy.output(run)
    )
    assert {each["at"]["port"] for each in run["measurements"] if each["value"] > 0} == {"rxe0:1", "rxe1:1"}
    (tmp_path / "contract.yml").write_text(draft(healthy, ["n1"], 0.95))
    terms = contract.read(tmp_path / "contract.yml")
    (kind,) = terms.terms.kinds.values()
    assert [(domain.cores, domain.threads) for domain in kind.numa] == [(2, 4), (2, 4)]
    assert kind.mounts["/home"] == "rw"
    assert formats.tally(find(healthy, contract=terms)) == "Nodes: 2 pass.", formats.as_table(
        find(healthy, contract=terms)
    )

    with faulty("n2"):
        ailing = cluster.run({"name": "ailing", **STUDY})
    for held in (contract.Contract(), terms):
        diagnosis = find(ailing, contract=held)
        print(formats.as_table(diagnosis))
        assert formats.as_hostlist(diagnosis) == "n2"
        remarks = " | ".join(formats.sheet(diagnosis)["n2"][1])
        assert "0.125 GiB of its memory is offline" in remarks
        assert "port rxe1:1 is down" in remarks
    assert "GiB, and the contract has" in remarks
