"""The committed dashboards, drawn in a real browser from a real Prometheus."""

import contextlib
from urllib.parse import urlencode

import pytest
from tools.dashboards import programs
from tools.dashboards.viewer import viewer

from shakedown.monitor.prometheus import Prometheus


@contextlib.contextmanager
def browsing(prometheus, scrape_seconds=1, **settings):
    try:
        programs.require("chromium", "draw the dashboards")
        programs.renderer()
    except programs.Missing as error:
        pytest.skip(str(error))
    with viewer(
        Prometheus(prometheus) if isinstance(prometheus, str) else prometheus, scrape_seconds, **settings
    ) as made:
        yield made


def address(name, **variables):
    return f"/d/shakedown-{name}?" + urlencode({f"var-{key}": value for key, value in variables.items()})


def run_link(dashboard, run):
    """The first that a table has to that run."""
    links = (link for panel in dashboard.panels for column in panel.columns.values() for link in column.links)
    return next(link for link in links if f"var-run={run}&" in link)


def tour(browser, campaign, run):
    """By name: a campaign's dashboard, those that its buttons lead to, and one run's. None may have a fault."""
    home = browser.open(address("campaign", campaign=campaign))
    seen = {"Campaign": home, **{title: browser.open(link) for title, link in home.links.items()}}
    seen["Run"] = browser.open(run_link(home, run))
    faults = {title: each.faults for title, each in seen.items() if each.faults}
    assert not faults, faults
    return seen


def empty(dashboards):
    return {
        f"{name}/{panel.title}"
        for name, each in dashboards.items()
        for panel in each.panels
        if panel.is_empty
    }
