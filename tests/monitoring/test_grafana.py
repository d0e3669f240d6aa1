"""Each dashboard in a real Grafana, as the playbook starts it, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from dashboard_check import browsing
from monitoring_rig import Job, Site, busy, eventually, run_campaign
from node_tree import NodeTree

from shakedown.monitor.links import DASHBOARDS, dashboard_url
from shakedown.monitor.prometheus import Prometheus

GRAFANA = Path(os.environ.get("SHAKEDOWN_TEST_GRAFANA", "/usr/share/grafana/bin/grafana"))
FETCH = os.environ.get("SHAKEDOWN_TEST_GRAFANA") == "download"


@pytest.mark.skipif(
    not (FETCH or GRAFANA.is_file()),
    reason="there is no Grafana; install it, or set SHAKEDOWN_TEST_GRAFANA to bin/grafana or `download`",
)
def test_no_panel_shows_an_error_or_no_data(tmp_path, programs):
    from playwright.sync_api import expect, sync_playwright

    tree = NodeTree(tmp_path / "n1")
    site = Site(
        tmp_path,
        programs,
        {"n1": None},
        node_exporter_sysfs=str(tree.root / "sys"),
        node_exporter_arguments=[f"--path.procfs={tree.root}/proc", "--no-collector.netdev.netlink"],
        grafana_program="" if FETCH else str(GRAFANA),
        grafana_download=FETCH,
    )
    try:
        site.play()
        endpoints, campaign = site.endpoints(), site.shared / "campaigns/nets-1"
        assert endpoints["grafana"], endpoints["grafana_note"]
        prometheus = Prometheus.from_endpoints(endpoints)
        with busy(tree):
            run_campaign(campaign, prometheus, tree, ["n1"])
            Job(campaign, "b2-1").start("r5", interconnect="ib")
            eventually(lambda: prometheus.query('shakedown_node_run{run="r5"}'))
        urls = {
            name: dashboard_url(endpoints["grafana"], name, campaign="nets-1", run="r1")
            for name in DASHBOARDS
        }
        with browsing(prometheus) as stand_in:
            drawn = {name: [panel.title for panel in stand_in.open(url).panels] for name, url in urls.items()}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1600, "height": 3000})  # Panels load once in view.
            password = Path(endpoints["grafana_password_file"]).read_text()
            assert page.request.post(
                f"{endpoints['grafana']}/login", data={"user": "admin", "password": password}
            ).ok
            for name, url in urls.items():
                page.goto(url, wait_until="networkidle")
                panels = page.locator('[data-testid^="data-testid Panel header "]')
                expect(panels).to_have_count(len(drawn[name]), timeout=60_000)
                expect(page.get_by_label("Panel loading bar")).to_have_count(0, timeout=60_000)
                assert page.get_by_test_id("data-testid Panel status error").count() == 0, name
                assert not [text for text in panels.all_inner_texts() if "No data" in text], name
    finally:
        site.stop()
