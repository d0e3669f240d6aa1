"""The first mistakes and the tutorial's last part, typed on the head by the ordinary user."""

import re
import shutil

import pytest
from bench import first_mistakes
from bench.cluster import checked, shell
from bench.first_mistakes import in_directory

from shakedown.lab import layout
from shakedown.paths import ROOT


@pytest.mark.parametrize("mistake", first_mistakes.MISTAKES)
def test_try_names_the_cause_of(deployed, mistake):
    done = first_mistakes.tried(deployed, mistake)
    assert first_mistakes.names_the_cause(done, mistake), done.stdout
    assert not list(deployed.directory.glob("tries/.*"))


def test_try_takes_part_of_the_allocation_that_it_is_typed_in(deployed):
    line = "salloc --nodes=2 --exclusive shakedown try cg nodes=1 size=smoke"
    said = checked(in_directory(deployed.directory, line))
    job = re.search(r"Granted job allocation (\d+)", said)[1]
    assert f"on 1 node, in job {job}." in said and re.search(r"hosts +proved +1 rank on each of n1\n", said)


def shape(text):
    """Without what differs from run to run."""
    return [" ".join(re.sub(r"-[0-9a-f]{8}\b|[\d.]+", "", line).split()) for line in text.splitlines()]


@pytest.fixture
def inventory(deployed):
    directory = layout.SHARED / "home/bench"
    shutil.rmtree(directory, ignore_errors=True)
    shell("shakedown", "init", directory)
    (directory / "shared").symlink_to(deployed.directory)
    yield directory
    for path in (directory, *deployed.directory.glob("campaigns/pages-*")):
        shutil.rmtree(path)


def test_the_tutorials_own_application_prints_what_the_page_shows(inventory):
    page, typed = (ROOT / "docs/first-study.md").read_text().partition("\n## 6. ")[2], 0
    for before, kind, block in re.findall(r"(.*?)^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if kind != "console":
            (inventory / re.search(r"`(\w+\.(py|yml))`", before)[1]).write_text(block)
        for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            done, typed = in_directory(inventory, line), typed + 1
            assert set(shape(shown)) - {""} <= set(shape(done.stdout)), done.stdout
            assert done.returncode == ("\nfailed: " in shown), done.stdout
    assert typed == 6
