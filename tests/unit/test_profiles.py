import gzip
import json

import pytest

from shakedown import profiles
from shakedown.core import profile, records
from shakedown.core.errors import InputError

FUNCTIONS = [["MPI_Send", "send"], ["MPI_Recv", "receive"], ["MPI_Allreduce", "collective"]]
S = 10**9


def phase(name, seconds, mpi_seconds, cells=(), flows=()):
    return {"name": name, "ns": seconds * S, "mpi_ns": mpi_seconds * S, "cells": cells, "flows": flows}


def written(tmp_path, ranks, **header):
    lines = [{"format": 1, "ranks": len(ranks), "library": "An MPI", "functions": FUNCTIONS, **header}]
    lines += [{"rank": number, "host": "n1", **rank} for number, rank in enumerate(ranks)] + [{"end": True}]
    path = tmp_path / "profile"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.fixture
def path(tmp_path):
    """Ranks compute for 8, 2 and 5 s of 10. Rank 2 is on another node, and fetches from rank 0."""
    sends = phase("halo", 4, 2, [[0, 128, 3, 2 * S, 3, 300]], [[0, 1, 2, 200], [0, 2, 1, 100]])
    receives = phase("halo", 10, 8, [[1, 128, 2, 8 * S, 2, 200]])
    others = phase("", 10, 5, [[2, 8, 5, 5 * S, 5, 40]], [[3, 0, 1, 7], [1, 2, 1, 5]])
    early = [[S + 500, 1000, 0, 0, 1, 100], [2 * S, S, 0, 1, 1, 100]]
    ranks = [
        {"phases": [phase("", 6, 0), sends], "events": early, "dropped": 1},
        {"phases": [phase("", 0, 0), receives], "events": [[4 * S, 5, 1, 0, 1, None]], "dropped": 0},
        {"phases": [others], "events": [], "dropped": 0, "host": "n2"},
    ]
    return written(tmp_path, ranks, timeline=[S, 5 * S])


@pytest.fixture
def found(path):
    return profile.read(path)


def test_the_share_is_of_all_time_and_the_imbalance_is_against_the_busiest_rank(found):
    figures = {one["metric"]: one["value"] for one in profile.measurements(found)}
    assert figures == {"mpi_share": 50, "load_imbalance": 100 * (1 - 5 / 8)}


def test_a_profile_cut_at_any_byte_is_refused(path):
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            profile.read(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "has format 2"),
        ('"rank": 1', '"rank": 2', ":3: is damaged"),
        ('"ranks": 3', '"ranks": 4', "after 3 of 4 ranks"),
        ("[0, 1, 2, 200]", "[0, 3, 2, 200]", "no rank 3"),
        ('"rank": 1', '"rank": 1, "error": "it ran out of memory"', "rank 1 has no profile: it ran out"),
        ('{"format"', "text", "not an MPI profile"),
    ],
)
def test_a_damaged_profile_is_refused(path, old, new, message):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        profile.read(path)


def test_functions_come_by_time_with_their_shares(found):
    shares = [(one.function, one.call_share, round(one.time_share)) for one in profiles.by_function(found)]
    assert shares == [("MPI_Recv", 20, 53), ("MPI_Allreduce", 50, 33), ("MPI_Send", 30, 13)]


def test_the_histogram_counts_a_message_when_sent_and_not_again_when_received(found):
    assert [(one.up_to, one.messages) for one in profiles.size_histogram(found)] == [(8, 5), (128, 3)]


def test_fetched_bytes_flow_towards_the_caller_and_reductions_are_in_no_flow(found):
    assert [(one.sent, one.received) for one in profiles.bytes_by_rank(found)] == [
        (307, 0),
        (0, 200),
        (5, 112),
    ]
    assert [rank["collective_bytes"] for rank in found["ranks"]] == [0, 0, 40]


def test_traffic_is_split_by_node_phase_and_route(found):
    split = profiles.locality(found)
    assert (split.to_self.bytes, split.within_nodes.bytes, split.between_nodes.bytes) == (5, 200, 107)
    assert profiles.locality(found, "halo").between_nodes.bytes == 100
    assert profiles.locality(found, route="one-sided").between_nodes.bytes == 7
    with pytest.raises(InputError, match="did you mean 'halo'"):
        profiles.locality(found, "hallo")


def test_the_mosaic_of_ten_thousand_ranks_is_small_and_loses_nothing(tmp_path):
    ring = [{"phases": [phase("", 1, 0, [], [[0, (rank + 1) % 10000, 1, 8]])]} for rank in range(10000)]
    mosaic = profiles.mosaic(profile.read(written(tmp_path, ring)), 64)
    assert (mosaic.ranks_per_bin, len(mosaic.bytes), sum(map(sum, mosaic.bytes))) == (157, 64, 80000)
    assert (mosaic.messages[0][:3], mosaic.messages[63][0]) == ([156, 1, 0], 1)


def test_a_drawn_timeline_ends_where_a_ranks_record_does(found):
    window = profiles.timeline(found)
    assert (window.start, window.end, window.shortened, len(window.calls)) == (1, 3, True, 2)
    assert profiles.timeline(found, max_calls=1).end == 2


def test_the_timeline_command_writes_trace_events_or_says_why_not(tmp_path, found, cli):
    (tmp_path / "campaign.json").write_text('{"format": 1, "id": "c", "name": "c"}')
    (tmp_path / "records").mkdir()
    untimed = {key: value for key, value in found.items() if key != "timeline"}
    for run, stored in {"r-timed": found, "r-untimed": untimed}.items():
        packed = gzip.compress(json.dumps(stored).encode())
        span = {"file": "bulk", "offset": records.append(tmp_path / "bulk", packed), "length": len(packed)}
        records.append(tmp_path / "records/a.jsonl", records.encode("run", {"run": run, "profile": span}))
    out = tmp_path / "trace.json"
    cli("timeline", tmp_path, "r-timed", "--out", out)
    events = json.loads(out.read_text())["traceEvents"]
    calls = [event for event in events if event["ph"] == "X"]
    assert (calls[0]["ts"], calls[0]["dur"], calls[0]["args"]) == (
        1000000.5,
        1,
        {"phase": "halo", "bytes": 100},
    )
    assert len({call["tid"] for call in calls}) == 3
    assert [event["ts"] for event in events if event["ph"] == "i"] == [3e6]
    assert "has no timeline" in cli("timeline", tmp_path, "r-untimed", "--out", out, expect=2).stderr
    assert "did you mean 'r-timed'" in cli("timeline", tmp_path, "r-timd", "--out", out, expect=2).stderr
