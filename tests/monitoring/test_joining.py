"""The roles beside a site's own services: a real Prometheus, and a stand-in for Grafana's HTTP API."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import grafana_api
import pytest
import yaml
from monitoring_rig import PASSWORD, PASSWORD_HASH, ROOT, Site, eventually
from monitoring_roles import play_role, play_tasks, snapshot

SECURED = {"monitoring_password": PASSWORD, "monitoring_password_hash": PASSWORD_HASH}
SERVICE = 4321  # The user and group of a site's service.
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as the user of a site's service")


@pytest.fixture
def site(programs):
    """Not in pytest's own directory, which is closed to other users."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chmod(directory, 0o755)
        site = Site(Path(directory), programs, {"n1": None})
        site.shared.chmod(0o755)
        site.etc = site.directory / "etc"
        site.etc.mkdir(0o755)
        yield site


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def can_read(user, path):
    done = subprocess.run(["cat", path], user=user, group=user, extra_groups=[], capture_output=True)
    return done.returncode == 0


def by_files(site):
    return {
        "grafana_mode": "files",
        "grafana_provisioning_dir": str(site.etc),
        "grafana_dashboards_dir": str(site.directory / "boards/ours"),
        "grafana_site_user": "no-such-user",
    }


def test_the_sites_prometheus_yml_is_neither_overwritten_nor_removed(site):
    write(site.etc, {"prometheus.yml": "global: {}\n", "web.yml": '{"basic_auth_users": {"site": "x"}}\n'})
    site.variables["prometheus_config_dir"], before = str(site.etc), snapshot(site.etc)
    assert "prometheus.yml is not a file that Shakedown wrote" in play_role(site, "prometheus", expect=2)
    removal = [{"include_role": {"name": "monitoring", "tasks_from": "remove"}}]
    play_tasks(site, removal, roles=["prometheus", "grafana"], monitoring_state="stopped")
    assert snapshot(site.etc) == before


@as_root
def test_the_sites_grafana_can_read_the_password_and_no_one_else_can(site):
    write(site.etc, {"datasources/site.yml": "name: Site\n", "dashboards/site.yml": "path: /srv/boards\n"})
    for directory in site.etc.iterdir():
        os.chown(directory, 0, SERVICE)
        directory.chmod(0o555)
    before = snapshot(site.etc)
    settings = by_files(site) | SECURED | {"grafana_site_user": f"{SERVICE}:{SERVICE}"}
    assert "only for $" not in play_role(site, "grafana", "-vvv", "--diff", **settings)
    assert before.items() <= snapshot(site.etc).items()
    source = site.etc / "datasources/shakedown.yml"
    assert "only for $$this test" in source.read_text()
    assert (can_read(SERVICE, source), can_read(SERVICE + 1, source)) == (True, False)
    assert can_read(SERVICE, site.etc / "dashboards/shakedown.yml")
    assert can_read(SERVICE, site.directory / "boards/ours/run.json")


@pytest.mark.extended
def test_no_data_source_is_written_that_the_sites_grafana_may_be_unable_to_read(site):
    log = play_role(site, "grafana", expect=2, **by_files(site), **SECURED)
    assert "There is no user no-such-user here" in log and "Set grafana_site_user" in log
    assert not list(site.etc.rglob("*.yml"))


@pytest.mark.extended
@pytest.mark.parametrize(
    ("files", "variables", "complaint"),
    [
        ({"boards/ours/nodes.json": '{"uid": "site"}'}, {}, "nodes.json is not a file that Shakedown wrote"),
        (
            {"etc/datasources/shakedown.yml": "apiVersion: 1"},
            {},
            "shakedown.yml is not a file that Shakedown",
        ),
        ({"boards/ours/power.json": '{"uid": "site"}'}, {}, "would be provisioned a second time"),
        ({"etc/datasources/a.yaml": "datasources:\n- name: Shakedown\n"}, {}, "named Shakedown already"),
        ({"etc/dashboards/a.yml": "  path: TOP/boards/\n"}, {}, "holds grafana_dashboards_dir"),
        ({"etc/datasources/a.yml": "#"}, {"grafana_mode": "user", **SECURED}, "private to you"),
        (
            {"db/grafana.db": "x"},
            {"grafana_mode": "user", "grafana_data_dir": "TOP/db"},
            "Set grafana_data_dir",
        ),
        # The mode files never connects to it.
        ({}, {"grafana_url": "http://192.0.2.1"}, "Set prometheus_address to an address that it can reach"),
    ],
)
def test_what_would_harm_the_sites_grafana_is_refused(site, files, variables, complaint):
    def placed(texts):
        return {name: text.replace("TOP", str(site.directory)) for name, text in texts.items()}

    write(site.directory, placed(files))
    assert complaint in play_role(site, "grafana", expect=2, **by_files(site) | placed(variables))
    written = [path for top in ("etc", "boards", "db") for path in (site.directory / top).rglob("*")]
    found = {str(path.relative_to(site.directory)): path.read_text() for path in written if path.is_file()}
    assert found == placed(files)


@pytest.mark.extended
def test_files_as_the_first_release_wrote_them_are_ours_to_replace_and_remove(site):
    source = {"datasources": [{"name": "Shakedown", "uid": "shakedown", "url": "http://127.0.0.1:1"}]}
    provider = {"providers": [{"name": "Shakedown", "options": {"path": "/old"}}]}
    header = "# Written by Shakedown; changes here are overwritten.\n"
    released = {
        "grafana/grafana.ini": header,
        "grafana/provisioning/datasources/shakedown.yml": json.dumps(source, indent=4),
        "grafana/provisioning/dashboards/shakedown.yml": json.dumps(provider),
        "grafana/dashboards/run.json": json.dumps({"uid": "shakedown-run"}, indent=1),
        "prometheus/prometheus.yml": header,
        "prometheus/shakedown.rules.yml": header,
        "prometheus/shakedown.nodes.json": '[\n  {"targets": ["n1:9100"], "labels": {"node": "n1" } }\n]\n',
        "prometheus/web.yml": json.dumps({"basic_auth_users": {"shakedown": PASSWORD_HASH}}) + "\n",
    }
    top = site.shared / "monitoring"
    write(top, released | {"grafana/dashboards/mine.json": "{}"})
    (top / "secrets").mkdir()
    play_role(site, "grafana")
    assert json.loads((top / "grafana/dashboards/run.json").read_text())["panels"]
    site.play(
        playbook=ROOT / "playbooks/monitoring.yml", monitoring_state="stopped", monitoring_uninstall=True
    )
    left = {str(path.relative_to(top)) for path in top.rglob("*") if path.is_file()}
    assert left == {"grafana/dashboards/mine.json", "secrets/grafana-admin"}


def by_api(site, grafana, *arguments, **variables):
    with grafana_api.serving(grafana) as url:
        settings = {"grafana_mode": "api", "grafana_url": f"{url}/", "grafana_api_token": grafana_api.TOKEN}
        log = play_role(site, "grafana", "-vvv", *arguments, **settings, **variables)
    assert grafana_api.TOKEN not in log and "only for $" not in log
    return log


def test_the_api_updates_the_data_source_and_keeps_what_the_site_set(site):
    grafana = grafana_api.Grafana()
    old = {"uid": "shakedown", "name": "Shakedown", "type": "prometheus", "url": "http://127.0.0.1:1"}
    grafana.store_source(old | {"isDefault": True, "jsonData": {"queryTimeout": "9s"}})
    for file in (ROOT / "monitoring/grafana/dashboards").glob("*.json"):
        grafana.dashboards[json.loads(file.read_text())["uid"]] = json.loads(file.read_text())
    shipped = grafana.dashboards.pop("shakedown-run")
    by_api(site, grafana, **SECURED)
    source = grafana.sources["shakedown"]
    assert source["url"] == f"http://127.0.0.1:{site.variables['prometheus_port']}"
    assert (source["basicAuth"], grafana.secrets["shakedown"]) == (True, {"basicAuthPassword": PASSWORD})
    assert (source["isDefault"], source["jsonData"]["queryTimeout"]) == (True, "9s")
    assert grafana.dashboards["shakedown-run"]["panels"] == shipped["panels"]
    assert grafana.writes == [
        "POST /api/folders",
        "PUT /api/datasources/uid/shakedown",
        "POST /api/dashboards/db",
    ]


@pytest.mark.extended
def test_the_api_is_written_to_only_when_something_has_changed_even_a_secret(site):
    grafana = grafana_api.Grafana()
    by_api(site, grafana, "--check", **SECURED)
    assert not grafana.writes
    assert "gets no data" not in by_api(site, grafana, **SECURED)
    assert len(grafana.dashboards) == len(list((ROOT / "monitoring/grafana/dashboards").glob("*.json")))
    grafana.writes, grafana.reaches_prometheus = [], False
    assert "It says: connection refused" in by_api(site, grafana, **SECURED)
    assert not grafana.writes
    by_api(site, grafana, **SECURED | {"monitoring_password": "another"})
    assert grafana.writes == ["PUT /api/datasources/uid/shakedown"]
    assert grafana.secrets["shakedown"] == {"basicAuthPassword": "another"}


@pytest.mark.extended
@pytest.mark.parametrize(
    ("theirs", "complaint"),
    [
        ({"uid": "shakedown", "name": "Logs", "type": "loki"}, "is not the one that Shakedown made"),
        (
            {"uid": "other", "name": "Shakedown", "type": "prometheus"},
            "answered 409: data source with the same",
        ),
    ],
)
def test_the_api_leaves_a_data_source_of_the_sites_alone(site, theirs, complaint):
    grafana = grafana_api.Grafana()
    grafana.store_source(theirs)
    before = json.dumps(grafana.sources)
    assert complaint in by_api(site, grafana, expect=2)
    assert json.dumps(grafana.sources) == before and not grafana.dashboards


def status(url, method="GET"):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), opener.open(urllib.request.Request(url, method=method)) as answer:
        return answer.status
    return None


@contextlib.contextmanager
def sites_prometheus(site, programs, **user):
    """It loads every rule file in etc/rules, as prometheus.prometheus sets it up to. Yields its address."""
    config = {"rule_files": ["rules/*.yml", "shakedown.rules.yml"]}
    write(site.etc, {"prometheus.yml": json.dumps(config), "rules/site.yml": "groups: []"})
    (data := site.directory / "data").mkdir()
    data.chmod(0o777)
    address = f"127.0.0.1:{site.variables['prometheus_port']}"
    flags = [
        f"--config.file={site.etc}/prometheus.yml",
        f"--storage.tsdb.path={data}",
        "--web.enable-lifecycle",
    ]
    program = shutil.copy(programs / "prometheus", site.directory)  # The checkout may be closed to its user.
    with subprocess.Popen([program, *flags, f"--web.listen-address={address}"], **user) as process:
        try:
            eventually(lambda: status(f"http://{address}/-/ready"))
            site.variables |= {"prometheus_mode": "existing", "prometheus_site_user": "no-such-user"}
            site.variables["prometheus_config_dir"] = str(site.etc)
            yield f"http://{address}"
        finally:
            process.terminate()


@as_root
@pytest.mark.extended
def test_the_sites_prometheus_can_read_the_password_and_reloads(site, programs):
    with sites_prometheus(site, programs, user=SERVICE, group=SERVICE, extra_groups=[]) as url:
        before = snapshot(site.etc)
        log = play_role(site, "prometheus", "-vvv", prometheus_site_user=f"{SERVICE}:{SERVICE}", **SECURED)
        assert status(f"{url}/-/reload", "POST") == 200
    assert "only for $" not in log and before.items() <= snapshot(site.etc).items()
    jobs = yaml.safe_load((site.etc / "shakedown.scrape.yml").read_text())["scrape_configs"]
    (secret,) = {Path(job["basic_auth"]["password_file"]) for job in jobs}
    assert secret.read_text() == PASSWORD
    assert (can_read(SERVICE, secret), can_read(SERVICE + 1, secret)) == (True, False)


@pytest.mark.extended
def test_nothing_is_written_that_would_stop_the_sites_prometheus_from_reloading(site, programs):
    source = shutil.copytree(ROOT / "monitoring/prometheus", site.directory / "source/prometheus")
    rules = source / "recording.yml"
    rules.write_text(rules.read_text().replace("irate(", "irrate(", 1))
    site.path = os.environ["PATH"]  # With no promtool.
    with sites_prometheus(site, programs) as url:
        before = snapshot(site.etc)
        log = play_role(site, "prometheus", f"--extra-vars=monitoring_source={source.parent}", expect=2)
        assert f"the Prometheus at {url} says" in log and "irrate" in log
        log = play_role(site, "prometheus", prometheus_config_dir=f"{site.etc}/rules", expect=2)
        assert "shakedown.scrape.yml as one of its rule_files" in log
        assert snapshot(site.etc) == before


@pytest.mark.extended
def test_the_address_of_a_prometheus_that_does_not_answer_is_not_given_out_as_working(site):
    try:
        log = site.play("--limit=head", prometheus_mode="existing", prometheus_site_user="no-such-user")
    finally:
        site.stop()
    assert "answers no query at" in log and "Prometheus is at" not in log
