"""Programs whose traffic is known must give exactly that profile. Figures are sums over all ranks."""

from unittest.mock import ANY

import pytest
from programs.profiling import MPIS, compiled, matrix, profiled, sizes, totals

from shakedown import profiles

BUILDS = [pytest.param((mpi, asan), id=mpi + "-sanitized" * asan) for mpi in MPIS for asan in (False, True)]


def ring(messages, volume):
    return {(rank, (rank + 1) % 3): (messages, volume) for rank in range(3)}


def to_each(*by_target):
    return {(source, target): by_target[target] for source in range(3) for target in range(3)}


# For each case of traffic.c: {function: (calls, messages, bytes)} and {(source, target): (messages, bytes)}.
CASES = {
    "any_source": ({"Send": (2, 2, 120), "Recv": (2, 2, 120)}, {(1, 0): (1, 40), (2, 0): (1, 80)}),
    "derived_types": ({"Sendrecv": (6, 6, 3 * (48 + 80))}, ring(2, 48 + 80)),
    "split_communicators": ({"Ssend": (2, 2, 24), "Recv": (2, 2, 24)}, {(2, 1): (1, 8), (1, 2): (1, 16)}),
    "intercommunicator": (
        {"Send": (1, 1, 4), "Recv": (1, 1, 4), "Scatter": (3, 2, 16)}
        | {"Gather": (3, 2, 24), "Bcast": (3, 2, 32)},
        {(0, 1): (1, 8), (0, 2): (2, 12), (1, 0): (1, 12), (2, 0): (1, 12)},
    ),
    "nobody": (
        {"Send": (3, 0, 0), "Recv": (3, 0, 0), "Isend": (3, 0, 0), "Irecv": (6, 0, 0), "Waitall": (3, 0, 0)},
        {},
    ),
    "waits": (
        {"Irecv": (9, 0, 0), "Isend": (9, 9, 3 * 84), "Waitall": (3, 9, 3 * 84)}
        | {"Wait": (3, 3, 3 * 64), "Waitany": (6, 3, 3 * 16), "Waitsome": (6, 3, 3 * 4)},
        ring(3, 84),
    ),
    "polls": (
        {"Irecv": (12, 0, 0), "Barrier": (3, 0, 0), "Rsend": (12, 12, 120)}
        | {"Test": (ANY, 3, 12), "Testany": (ANY, 3, 24), "Testsome": (ANY, 3, 36), "Testall": (ANY, 3, 48)},
        ring(4, 40),
    ),
    "many_requests": (
        {"Irecv": (3000, 0, 0), "Isend": (3000, 3000, 18000), "Waitall": (3, 6000, 36000)},
        {(rank, rank): (1000, 6000) for rank in range(3)},
    ),
    "persistent": ({"Startall": (12, 12, 288), "Waitall": (12, 24, 576), "Wait": (3, 0, 0)}, ring(4, 96)),
    "buffered": (dict.fromkeys(["Start", "Wait", "Recv"], (9, 9, 900000)), ring(3, 300000)),
    "probes": (
        {"Send": (6, 6, 84), "Probe": (3, 3, 84), "Iprobe": (3, 0, 0), "Mprobe": (6, 6, 84)}
        | {"Imrecv": (3, 0, 0), "Wait": (3, 3, 84), "Mrecv": (3, 3, 0)},
        ring(2, 28),
    ),
    "collectives": (
        {"Allreduce": (3, 3, 12), "Bcast": (3, 3, 60), "Reduce": (3, 3, 24), "Scan": (3, 3, 36)}
        | {"Allgather": (3, 3, 48), "Allgatherv": (3, 3, 24), "Reduce_scatter": (3, 3, 72)}
        | {"Iallreduce": (3, 3, 96), "Ibarrier": (3, 0, 0), "Wait": (6, 3, 96)},
        {},
    ),
    "rooted": (
        {"Gatherv": (3, 3, 24), "Scatterv": (3, 3, 24)},
        {(0, 2): (1, 12), (1, 2): (1, 8), (2, 2): (2, 8), (2, 1): (1, 8), (2, 0): (1, 12)},
    ),
    "all_to_all": (
        {"Alltoall": (3, 9, 900), "Ialltoallv": (3, 6, 36), "Wait": (3, 3, 36), "Alltoallw": (3, 9, 33)},
        to_each((2, 100 + 1), (3, 100 + 4 + 2), (3, 100 + 8 + 8)),
    ),
    "neighbours": (
        {"Neighbor_alltoallv": (3, 4, 24), "Neighbor_allgather": (3, 3, 300)}
        | {"Neighbor_alltoall": (3, 4, 4000)},
        {(0, 1): (3, 1108), (0, 2): (1, 1000), (1, 0): (2, 1004)}
        | {(1, 2): (2, 108), (2, 0): (2, 1100), (2, 1): (1, 4)},
    ),
    "one_sided": (
        {"Put": (2, 1, 40), "Get": (1, 1, 80), "Accumulate": (1, 1, 12), "Fetch_and_op": (1, 1, 4)}
        | {"Rget": (1, 1, 200), "Wait": (1, 1, 200)}
        | {"Win_fence": (6, 0, 0), "Win_lock": (1, 0, 0), "Win_unlock": (1, 0, 0)},
        {(0, 2): (2, 52), (2, 0): (3, 284)},
    ),
    "files": (
        {"File_write_at_all": (3, 3, 1200), "Wait": (3, 3, 120), "File_read_at": (3, 3, 600)}
        | dict.fromkeys(["File_open", "File_sync", "File_iread_at", "File_close", "Barrier"], (3, 0, 0)),
        {},
    ),
    "refused": ({"Send": (6, 0, 0)}, {}),
    "large_counts": ({"Alltoallv": (3, 9, 72)}, to_each((1, 4), (1, 8), (1, 12))),
}  # fmt: skip


def run(directory, build, source, *arguments, ranks):
    mpi, sanitize = build
    return profiled(directory, compiled(source, mpi), *arguments, mpi=mpi, sanitize=sanitize, ranks=ranks)


@pytest.fixture(scope="module", params=BUILDS)
def traffic(request, tmp_path_factory):
    return run(tmp_path_factory.mktemp("traffic"), request.param, "traffic.c", "scratch", ranks=3)


@pytest.fixture(scope="module", params=BUILDS)
def threaded(request, tmp_path_factory):
    return run(tmp_path_factory.mktemp("threads"), request.param, "threads.c", ranks=1)


@pytest.mark.parametrize("case", CASES)
def test_calls_bytes_and_matrix_are_exact(traffic, case):
    assert (totals(traffic, case), matrix(traffic, case)) == CASES[case]


def test_nothing_is_counted_but_the_programs_own_calls(traffic):
    assert [phase["name"] for phase in traffic["phases"]] == ["", *CASES]
    assert totals(traffic, "") == {"Barrier": (3 * len(CASES), 0, 0)}


def test_a_wait_for_several_bins_each_message_and_gives_its_time_to_the_largest(traffic):
    bins = profiles.size_histogram(traffic, "MPI_Waitall", "waits")
    assert [(one.up_to, one.messages, one.calls) for one in bins] == [(4, 3, 0), (16, 3, 0), (64, 3, 3)]
    assert [one.seconds > 0 for one in bins] == [False, False, True]


def test_size_classes_end_at_powers_of_two(traffic):
    assert sizes(traffic, "MPI_Alltoallw") == {1: 3, 2: 3, 8: 3}
    assert sizes(traffic, "MPI_Send", "probes") == {0: 3, 32: 3}


def test_threads_lose_no_call_and_take_no_request_of_another(threaded):
    each = (8000, 8000, 2000 * (1 + 4 + 16 + 64))
    assert totals(threaded, "exchange") == {
        "Irecv": (8000, 0, 0),
        "Issend": each,
        "Waitany": each,
        "Wait": each,
    }
    assert matrix(threaded, "exchange") == {(0, 0): each[1:]}
    assert (
        sizes(threaded, "MPI_Waitany") == sizes(threaded, "MPI_Wait") == dict.fromkeys([1, 4, 16, 64], 2000)
    )


def test_threads_that_wait_together_count_once_in_the_share(threaded):
    blocked = profiles.by_phase(threaded)[2]
    in_calls = sum(total.seconds for total in profiles.by_function(threaded, "blocked"))
    assert 0.199 < blocked.mpi_seconds <= blocked.seconds
    assert in_calls > max(0.799, blocked.mpi_seconds + 0.05)


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
@pytest.mark.parametrize("mpi", MPIS)
def test_fortran_calls_are_counted_once(tmp_path, mpi, binding):
    program = compiled("traffic.F90", mpi, f"-D{binding}")
    found = profiled(tmp_path, program, mpi=mpi, sanitize=True, ranks=2)
    assert [phase["name"] for phase in found["phases"]] == ["", "phase 7"]
    assert totals(found, "") == {
        "Irecv": (2, 0, 0),
        "Isend": (2, 2, 72),
        "Waitall": (2, 4, 144),
        "Send": (3, 1, 100),
        "Recv": (1, 1, 100),
    }
    assert matrix(found, "") == {(0, 1): (2, 124), (1, 0): (1, 48)}
    assert totals(found, "phase 7") == {"Allreduce": (2, 2, 32), "Alltoall": (2, 4, 32), "Barrier": (2, 0, 0)}
