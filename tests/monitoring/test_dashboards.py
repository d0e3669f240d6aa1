"""The committed dashboards and rules, without a server."""

import json
import shutil
import subprocess

import jsonschema
import pytest
from monitoring.grafana import boards, signals
from monitoring_rig import ROOT
from tools.dashboards.programs import RENDERER

from shakedown.monitor.links import DASHBOARDS

SCHEMA_PACKAGES = ("@grafana/schema@12.0.2", "ts-json-schema-generator@2.4.0")
PANELS = {
    "timeseries": "TimeSeries",
    "stat": "Stat",
    "bargauge": "BarGauge",
    "table": "Table",
    "state-timeline": "StateTimeline",
    "heatmap": "Heatmap",
}
TYPES = "\n".join(
    [
        'import {Dashboard, GraphFieldConfig} from "@grafana/schema";',
        *(
            f'import {{Options as {name}}} from "./node_modules/@grafana/schema/dist/esm/raw/composable/'
            f'{name.lower()}/panelcfg/x/{name}PanelCfg_types.gen";'
            for kind, name in PANELS.items()
        ),
        "export interface Checked { dashboard: Dashboard; graphFields: GraphFieldConfig[];",
        *(f'"{kind}": {name}[];' for kind, name in PANELS.items()),
        "}",
    ]
)
# Grafana's schema leaves these keys of an annotation to its data source.
PROMETHEUS_KEYS = ("expr", "step", "textFormat", "titleFormat", "useValueForTime")


def dashboards():
    return {path.stem: json.loads(path.read_text()) for path in sorted(boards.DIRECTORY.iterdir())}


@pytest.fixture(scope="module")
def schema():
    """Grafana publishes its schema as TypeScript types. This is the JSON Schema made from them."""
    directory = ROOT / "build/grafana-schema"
    if not (directory / "schema.json").exists() or (directory / "checked.ts").read_text() != TYPES:
        if not shutil.which("npm"):
            pytest.skip("there is no npm to fetch Grafana's schema")
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "checked.ts").write_text(TYPES)
        install = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*install, *SCHEMA_PACKAGES], cwd=directory, check=True)
        generate = "--path checked.ts --type Checked --no-type-check --expose none -o schema.json"
        subprocess.run(
            ["node_modules/.bin/ts-json-schema-generator", *generate.split()], cwd=directory, check=True
        )
    return jsonschema.Draft7Validator(json.loads((directory / "schema.json").read_text()))


def faults(schema, dashboard):
    for annotation in dashboard.get("annotations", {}).get("list", []):
        for key in PROMETHEUS_KEYS:
            annotation.pop(key, None)
    panels = dashboard["panels"]
    checked = {
        "dashboard": dashboard,
        "graphFields": [
            p["fieldConfig"]["defaults"].get("custom", {}) for p in panels if p["type"] == "timeseries"
        ],
        **{kind: [panel["options"] for panel in panels if panel["type"] == kind] for kind in PANELS},
    }
    errors = [leaf for error in schema.iter_errors(checked) for leaf in error.context or [error]]
    return [f"{error.json_path}: {error.message[:100]}" for error in errors]


def test_the_committed_json_is_what_the_code_gives():
    committed = {path.name: path.read_text() for path in boards.DIRECTORY.iterdir()}
    assert committed == boards.render(), "run: python -m monitoring.grafana.boards"
    assert {board["uid"] for board in dashboards().values()} == {f"shakedown-{name}" for name in DASHBOARDS}


@pytest.mark.parametrize("name", DASHBOARDS)
def test_a_dashboard_fits_grafanas_schema(schema, name):
    dashboard = dashboards()[name]
    assert faults(schema, dashboard) == []
    dashboard["panels"][0]["gridPos"]["w"] = "wide"
    assert faults(schema, dashboard)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_each_panel_is_described_and_fits_the_page(name):
    for panel in dashboards()[name]["panels"]:
        assert panel["description"]
        assert panel["gridPos"]["x"] + panel["gridPos"]["w"] <= 24


def test_each_node_counter_is_a_recording_rule_and_has_the_unit_of_its_name():
    recorded = (ROOT / "monitoring/prometheus/recording.yml").read_text()
    units = {
        "cpu_seconds:": "suffix: CPUs",
        ":ratio": "percentunit",
        "_bytes:irate": "Bps",
        "_bytes": "bytes",
    }
    units |= {"_hertz": "hertz", "_watts": "watt", "_celsius": "celsius", "_seconds": "s", ":irate": "si:/s"}
    for signal in (each for each in vars(signals).values() if isinstance(each, signals.Signal)):
        assert f"record: {signal.record}\n" in recorded
        assert signal.unit == next(unit for mark, unit in units.items() if mark in signal.record), (
            signal.title
        )


def test_the_renderer_takes_nothing_under_a_copyleft_licence():
    packages = json.loads((RENDERER / "package-lock.json").read_text())["packages"]
    assert len(packages) > 100
    assert [name for name, package in packages.items() if "GPL" in package.get("license", "")] == []


def test_the_rules_pass_their_promtool_tests(programs):
    subprocess.run(
        [programs / "promtool", "test", "rules", ROOT / "monitoring/prometheus/rules_test.yml"], check=True
    )
