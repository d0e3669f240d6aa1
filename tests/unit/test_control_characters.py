"""No command lets a control character in a user's name reach the terminal. Each runs on a pseudo-terminal."""

import contextlib
import json
import os
import pty
import re
import subprocess
import sys

import pytest
from imagined_runs import Machine, write
from report_campaigns import repeated, seconds
from sites import EXAMPLE
from synthetic import write_runs

# It would set the window's title, ring the bell, go back a column, and clear the screen.
NAME = "evil\x1b]0;x\x07\x08\x9b2J"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
RICH_OWN = re.compile(r"\x1b\[\?25[lh]|\r?\x1b\[2K|\x1b\[1A|\r")  # How `status --watch` redraws.


def on_terminal(arguments, directory):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "shakedown", *arguments]
    env = {**os.environ, "PYTHONUTF8": "1", "PATH": os.path.dirname(sys.executable)}  # With no Slurm to ask.
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=directory, env=env):
        os.close(theirs)
        printed = b""
        with contextlib.suppress(OSError):  # Linux ends a pseudo-terminal's output with EIO.
            while data := os.read(ours, 65536):
                printed += data
    os.close(ours)
    return printed.decode().replace("\r\n", "\n")


def levels(directory, started=0):
    configurations = [
        {
            "workload": NAME,
            "factors": {NAME: level},
            "measurements": [{**seconds(time), "metric": NAME, "unit": NAME}],
            "flags": {NAME: NAME},
            "provenance": {"kernel": level},
            "hosts": [NAME],
            "started": started,
        }
        for level, time in (("plain", 1), (NAME, 2))
    ]
    failed = {**configurations[1], "status": "failed", "reason": NAME}
    write_runs(directory, [*repeated(configurations), failed], id=NAME, name=NAME)


def fleet(directory):
    times = {f"n{number}": 1 + number / 1000 for number in range(8)} | {NAME: 2}
    runs = [
        {"workload": NAME, "hosts": [host], "measurements": [seconds(time)]} for host, time in times.items()
    ]
    write_runs(directory, repeated(runs, 3))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("names")
    levels(directory / "levels")
    levels(directory / "later", started=1000)
    fleet(directory / "fleet")
    write(directory / "profiled", {"ib": Machine(), NAME: Machine(bandwidth=25e6)}, timeline=True)
    (directory / "table.json").write_text(
        json.dumps([{"workload": "evil\x07\x08\x9b2J", "metric": "time", "value": 1, "unit": "s"}])
    )
    (directory / "study.yml").write_text(f"name: a\nworkloads: [cg]\n{json.dumps(NAME)}: 1\n")
    (directory / "site.json").write_text(EXAMPLE.read_text())
    return directory


@pytest.mark.parametrize(
    "typed",
    [
        "status levels",
        "status --watch levels",
        "compare levels",
        "compare levels --format markdown",
        "compare levels --format junit",
        "compare levels --format json",
        "compare levels --by nothing",
        "explain levels",
        "explain profiled",
        "predict profiled",
        "predict profiled --network 10Gbit/s",
        "outliers fleet",
        "outliers fleet --format csv",
        "outliers fleet --format svg",
        "outliers fleet --format hostlist",
        "history levels later",
        "export levels",
        "export levels --format json",
        "import table.json --into imported",
        "report levels --out NAME.html",
        "report levels --baseline NAME",
        "timeline profiled NAME --out trace.json",
        "search NAME",
        "monitor links levels --grafana http://localhost/NAME",
        "monitor save NAME",
        "plan study.yml --site site.json --out planned",
        "plan quick --site site.json --out NAME",
        "patrol NAME --site site.json --into patrolled",
        "list workloads --site NAME.json",
        "doctor --site NAME.json",
        "bundle --site NAME.json",
        "init init-NAME",
        "submit NAME.d",
        "resume NAME.d",
        "cancel NAME.d",
        "status levels NAME",
        "status --NAME",
        "NAME",
    ],
)
def test_a_name_is_shown_without_its_control_characters(typed, files):
    printed = on_terminal([word.replace("NAME", NAME) for word in typed.split()], files)
    assert "evil" in printed
    assert "Traceback" not in printed
    assert not CONTROL.findall(RICH_OWN.sub("", printed) if "--watch" in typed else printed)


def test_a_csv_file_keeps_names_exactly(files, cli):
    assert NAME in cli("export", files / "levels").stdout
