"""`export --mask` and `report --mask`."""

import base64
import csv
import gzip
import html
import io
import json
import re
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from report_campaigns import Extras, hostile, repeated, seconds

from shakedown import report
from shakedown.charts.canvas import HALF, Canvas
from shakedown.core.campaign import Campaign
from shakedown.report import masked, packing, runs
from shakedown.transfer import exporting, masking
from shakedown.transfer.aliases import Aliases

HOSTS = ["kestrel017", "kestrel018"]
# Parts of names, since a name may be cut short.
SECRETS = "kest trel017 osprey heron ximena quentin okafor birdlab aviary 10.141 grebe plover".split()  # noqa: SIM905


def hidden(text, hosts=HOSTS):
    aliases = Aliases(["lammps"])
    aliases.add_hosts(hosts)
    aliases.learn([text])
    return aliases.hide(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on KESTREL018 and kestrel017-ib0.", "on host-2 and host-1-ib0."),
        ("kestrel[017-018], then kestrel204", "host-[1-2], then host-3"),
        ("--nodelist=r[1-2]b[0-1],kestrel017", "--nodelist=host-[3-6],host-1"),
        ("kestrel[1-999999999]", "hosts-1"),
        ("kestrel017.hpc.birdlab.edu is kestrel017", "host-1 is host-1"),
        ("[osprey:41872] PMIX ERROR; osprey is down", "[host-3:41872] PMIX ERROR; host-3 is down"),
        ("srun: error: gpu7: task 3: Killed", "srun: error: host-3: task 3: Killed"),
        ("*** STEP 7.0 ON osprey CANCELLED AT", "*** STEP 7.0 ON host-3 CANCELLED AT"),
        ("[mpiexec@osprey] ximena@osprey", "[mpiexec@host-3] user-1@host-3"),
        ("Built Mon May 15 2017 by ximena on osprey", "Built Mon May 15 2017 by user-1 on host-3"),
        ("Machine : Linux osprey", "Machine : Linux host-3"),
        ("USER=ximena; Ximena's build", "USER=user-1; user-1's build"),
        ("/scratch/ximena/bin/app by ximena", "/scratch/user-1/bin/app by user-1"),
        ("-L/global/homes/x/ximena/lib", "-L/global/homes/dir-1/user-1/lib"),
        ("PATH=/gpfs/birdlab/ximena:/usr/bin", "PATH=/gpfs/dir-1/dir-2:/usr/bin"),
        ("/scratch/lammps/ximena/in.txt of lammps", "/scratch/lammps/dir-1/in.txt of lammps"),
        ("10.141.0.7:22, fe80::a288:c2ff:fe3b:1c, 0c:42:a1:00:1b:2c", "address-1:22, address-2, address-3"),
    ],
)
def test_a_name_is_hidden_however_it_is_written(text, expected):
    assert hidden(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "1,024 MB/s on 4 nodes at 12:30:01, CPUs [0-3], argv[1], core[10-13]",
        "Cray MPICH 8.1.25.17 on 4.18.0-305.3.1.el8, from /usr/lib/x86_64-linux-gnu/libmpi.so.40",
        "# Machine : x86_64; a benchmark in /work/benchmark > /dev/null",
        "UCX reports tcp/eth3 and rc_mlx5/mlx5_0:1; no profile of root's; localhost, 127.0.0.1",
        "nodes=2, param.n=100, factor.param.nx; see records/b00001.001.log and https://doi.org/10.2172/1",
    ],
)
def test_what_names_nobody_stays(text):
    assert hidden(text) == text


@given(st.lists(st.sampled_from([*HOSTS, *"/.-_ ,[]@:1", "home", "ximena", "host", "host-1"])).map("".join))
def test_hiding_twice_changes_nothing_more(text):
    aliases = Aliases()
    aliases.add_hosts(HOSTS)
    aliases.learn([text])
    assert aliases.hide(once := aliases.hide(text)) == once


def test_different_hosts_keep_different_aliases():
    hosts = ["host-2", "n1", "n01", "n1.east.example.org", "n1.west.example.org"]
    aliases = hidden(" ".join(hosts), hosts).split()
    assert len(set(aliases)) == 4
    assert aliases[1] == aliases[3]
    assert not set(aliases) & set(hosts)


@pytest.mark.parametrize(
    "column",
    [
        *(
            "nodename",
            "hostnames",
            "Nodes",
            "NodeList",
            "host name",
            "at.peer",
            "src_host",
            "Server",
            "node_a",
        ),
        *("UserName", "operator", "submitted_by", "env.USER", "E-mail"),
    ],
)
def test_a_column_of_names_is_known_by_its_heading(column):
    (row,) = masking.mask([{column: "osprey", "note": "osprey again"}])
    assert row[column] in ("host-1", "user-1")
    assert row["note"] == f"{row[column]} again"


def test_columns_that_only_speak_of_nodes_stay():
    row = {
        "nodes": "1,024",
        "node_type": "fat",
        "ranks_per_node": "full",
        "host_mpi": "mpich",
        "user_time": "low",
    }
    assert masking.mask([row]) == [row]


def everything_in(path):
    """The page's text, with every pack unpacked."""
    page = path.read_text()
    packs = re.findall(r'id="pack-\d+">([^<]*)<', page)
    unpacked = [gzip.decompress(base64.b64decode(each)).decode().replace("\\n", "\n") for each in packs]
    return html.unescape("\n".join([re.sub(r'(id="pack-\d+">)[^<]*', r"\1", page), *unpacked]))


def revealing(directory):
    """Names in every place that a report shows."""
    extras = Extras()
    nodes = {
        host: {"hostname": f"osprey-{side}.birdlab.edu", "switches": "heron", "counters": {"interrupts": 5}}
        for host, side in zip(HOSTS, ("east", "west"), strict=True)
    }
    run = {
        "hosts": HOSTS,
        "started": 1.7e9,
        "seconds": 9,
        "command": "srun --nodelist=kestrel[017-018] /scratch/ximena/bin/app",
        "proof": [{"claim": "hosts", "verdict": "unknown", "detail": "kestrel017, under heron"}],
        "provenance": {"operator": "Quentin Okafor"},
        "detail": extras.packed({"nodes": nodes}),
        "output": extras.text(
            "osprey-east says hello from 10.141.0.7\n[grebe:4187] lost\n" + "kestrel017 " * 200
        ),
    }
    long = "a level so long that a chart must cut it short, on kestrel017" + ", and on kestrel018" * 6
    levels = [
        run | {"factors": {"build": level}, "measurements": [seconds(time)]}
        for level, time in (("ximena-tuned", 8), (long, 10))
    ]
    failed = [
        levels[0] | {"status": "failed", "reason": f"{'x' * length} kestrel018 died"}
        for length in range(120, 160)
    ]
    extras.write(
        directory,
        [*repeated(levels), *failed],
        name="ximena's study",
        question="Is grebe slower, as Quentin says?",
        notes=["Okafor drained kestrel[017-018]"],
        system={"name": "aviary", "grafana_url": "https://plover.birdlab.edu:3000"},
    )
    series = {"title": "CPU", "unit": "W", "labels": {"node": HOSTS[1]}, "points": [[1, 2], [2, 3]]}
    (directory / "series").mkdir()
    stored = json.dumps(
        {"format": 1, "runs": {each["run"]: [series] for each in Campaign(directory).runs[:1]}}
    )
    (directory / "series/runs.json.gz").write_bytes(gzip.compress(stored.encode()))
    return directory


def test_nothing_in_a_masked_report_names_a_host_or_a_person(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "MOST_OUTPUT", 1000)  # Which cuts the output inside a name.
    campaign = revealing(tmp_path / "c")
    plain = everything_in(report.write(campaign, tmp_path / "plain.html")).lower()
    shown = everything_in(report.write(campaign, tmp_path / "masked.html", mask=True))
    assert [name for name in SECRETS if name not in plain] == []
    assert [name for name in SECRETS if name in shown.lower()] == []
    assert "bytes cut" in shown
    assert "srun --nodelist=host-[1-2] /scratch/user-" in shown
    assert "host-1 says hello from address-1" in shown
    assert re.search(r"fails in 40 of 45 runs with user-\d-tuned", shown)
    rows = masking.mask(exporting.rows(Campaign(campaign)), aliases=masking.aliases_for([Campaign(campaign)]))
    assert rows[0]["run.hosts"] == "host-1 host-2"
    assert [name for name in SECRETS if name in str(rows).lower()] == []


def test_a_masked_report_of_a_real_campaign_differs_only_in_names(tmp_path, cli):
    with tarfile.open(Path(__file__).parents[1] / "released/format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    cli("report", tmp_path / "lossy", "--mask")
    shown = everything_in(tmp_path / "lossy/report-masked.html")
    plain = everything_in(report.write(tmp_path / "lossy", tmp_path / "plain.html"))
    assert "on each of n1, n2" in plain
    assert "on each of host-1, host-2" in shown
    assert not re.search(r"\bn[12]\b", shown)
    assert re.findall(r"\d+\.\d+ \w+", shown) == re.findall(r"\d+\.\d+ \w+", plain)


def test_masking_keeps_text_as_text_and_the_markup_whole(tmp_path):
    page = report.write(hostile(tmp_path / "c"), tmp_path / "plain.html").read_text()
    aliases = Aliases()
    aliases.add_hosts(["svg", "td", "script", "middle", "pack", "img", "amp"])
    shown = masked.page(page, aliases)
    assert "&lt;/host-" in shown
    assert re.findall(r"</?\w+| [\w-]+=\"", shown) == re.findall(r"</?\w+| [\w-]+=\"", page)
    assert shown.rpartition("<script>")[2] == page.rpartition("<script>")[2]


def test_a_host_list_stays_one_cell_of_a_csv():
    aliases = Aliases()
    aliases.add_hosts(["a1", "a1b", "a2"])
    page = f'<button data-csv="0"><script type="application/gzip" id="pack-0">{packing.pack("a[1-2],7")}<'
    text = packing.unpack(re.search(r'0">([^<]+)<$', masked.page(page, aliases))[1])
    assert list(csv.reader(io.StringIO(text))) == [["host-[1,3]", "7"]]


@pytest.mark.parametrize("before", range(45, 70, 4))
def test_a_charts_heading_never_splits_a_name(before):
    aliases = Aliases()
    aliases.add_hosts(["kestrel-east"])
    drawn = Canvas(HALF, f"{'x' * before} kestrel-east", f"{'x' * before}/kestrel-east/{'x' * 40}").finish(90)
    assert not re.search(
        "kes|ast", "".join(ElementTree.fromstring(masked.page(drawn.svg, aliases)).itertext())
    )
