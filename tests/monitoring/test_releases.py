"""The pinned releases, the ones before them, and a Grafana that is only a stand-in being started from one."""

import hashlib
import io
import json
import os
import re
import shlex
import sys
import tarfile
from pathlib import Path

import pytest
from mocks import BEYOND_THE_PROXY, serving
from monitoring_rig import ROOT, Site
from monitoring_roles import play_role, play_tasks

from shakedown.kit import programs as kit_programs
from shakedown.kit import settings

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]
FORMER = {"prometheus": "2.53.4", "node_exporter": "1.8.2", "grafana": "12.0.2"}


def archive():
    command = shlex.join([sys.executable, str(ROOT / "tests/grafana_api.py")])
    script = f'#!/bin/sh\nexec {command} "$@"\n'.encode()
    member = tarfile.TarInfo("release/bin/grafana")
    member.size, member.mode = len(script), 0o755
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        tar.addfile(member, io.BytesIO(script))
    return packed.getvalue()


ARCHIVE = archive()
SUMS = {ARCH: hashlib.sha256(ARCHIVE).hexdigest()}


def test_the_pins_and_the_former_ones_have_checksums_and_the_manual_names_them():
    manual = (ROOT / "docs/monitoring.md").read_text()
    pinned = settings.read(None, []).releases
    former = settings.read(None, [f"{name}_version={version}" for name, version in FORMER.items()]).releases
    releases = [*pinned.values(), *former.values()]
    sums = {release.sha256[arch] for release in releases for arch in ("amd64", "arm64")}
    assert len(sums) == 12 and all(re.fullmatch("[0-9a-f]{64}", each) for each in sums)
    for name, version in FORMER.items():
        assert re.search(rf"\| {pinned[name].version}\b.*\| {version} \|", manual)
    assert settings.read(None, ["grafana_version=latest"]).releases["grafana"].sha256 == {}


def test_a_kit_keeps_an_archive_with_a_build_number_under_its_plain_name(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(lambda _: ARCHIVE) as (mirror, asked):
        given = {"version": 1, "release_url": mirror, "archive": "grafana_1_77_linux_ARCH.tar.gz"}
        assignments = [
            f"grafana_{key}={value}" for key, value in (given | {"sha256": json.dumps(SUMS)}).items()
        ]
        release = settings.read(None, assignments).releases["grafana"]
        file = kit_programs.fetch("grafana", release, os.uname().machine, tmp_path)
    assert (asked, file.name) == ([f"/grafana_1_77_linux_{ARCH}.tar.gz"], f"grafana-1.linux-{ARCH}.tar.gz")


def found(site, **changes):
    """The release that the role settles on, where `new` is pinned and `old` was; and the log."""
    release = {"name": "grafana", "version": "new", "known": {"new": SUMS, "old": SUMS}, "sha256": SUMS}
    release |= {"program": "", "installed": [], "inside": "bin/grafana", "download": True}
    tasks = [
        {
            "include_role": {"name": "monitoring", "tasks_from": "program"},
            "vars": {"monitoring_release": release | {"url": BEYOND_THE_PROXY} | changes},
        },
        {"debug": {"msg": "Using <{{ monitoring_program | dirname | dirname | basename }}>"}},
    ]
    log = play_tasks(site, tasks)
    return re.search("Using <(.*)>", log)[1].removesuffix(f".linux-{ARCH}"), log


@pytest.mark.extended
def test_a_site_with_only_the_former_release_keeps_running_it_with_a_warning(tmp_path):
    site = Site(tmp_path, "", {})
    with serving(lambda path: ARCHIVE if path.startswith("/old/grafana-old.") else None) as (mirror, _):
        assert found(site, url=f"{mirror}/chosen", version="chosen")[0] == ""
        name, log = found(site, url=f"{mirror}/new")
    assert name == "grafana-old" and "grafana old gets no security fixes" in log
    assert found(site)[0] == found(site, download=False)[0] == "grafana-old"

    (tmp_path / f"cache/grafana_new_77_linux_{ARCH}.tar.gz").write_bytes(ARCHIVE)
    name, log = found(site)
    assert name == "grafana-new" and "gets no security fixes" not in log


@pytest.fixture
def site(tmp_path):
    if Path("/usr/share/grafana").exists():
        pytest.skip("an installed Grafana is used in place of a fetched one")
    site = Site(tmp_path, "", {}, grafana_download=True, grafana_sha256=SUMS)
    (site.shared / "monitoring/secrets").mkdir(parents=True)
    try:
        yield site
    finally:
        play_role(site, "grafana", monitoring_state="stopped")


def test_a_grafana_that_listens_but_is_not_well_fails_the_play(site):
    (ill := site.shared / "monitoring/grafana/ill").parent.mkdir()
    ill.touch()
    with serving(lambda _: ARCHIVE) as (mirror, asked):
        numbered = {"grafana_release_url": mirror, "grafana_archive": "grafana_77_linux_ARCH.tar.gz"}
        log = play_role(site, "grafana", "--extra-vars=grafana_patience_seconds=2", expect=2, **numbered)
    assert "does not say that it is well" in log and "run/head/grafana.log says why" in log
    assert asked == [f"/grafana_77_linux_{ARCH}.tar.gz"]
    (home,) = site.shared.glob("monitoring/programs/*")
    assert f'bundled_plugins = """{home}/data/plugins-bundled"""' in ill.with_name("grafana.ini").read_text()


@pytest.mark.extended
def test_an_inventory_that_pins_the_former_grafana_on_a_mirror_gets_it(site):
    with serving(lambda _: ARCHIVE) as (mirror, asked):
        log = play_role(site, "grafana", "-v", grafana_version="12.0.2", grafana_release_url=mirror)
    assert asked == [f"/grafana-12.0.2.linux-{ARCH}.tar.gz"]
    assert '"database": "ok"' in log and list(site.pids()) == ["head/grafana"]
