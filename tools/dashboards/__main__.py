"""Write a picture of each dashboard, on the made-up cluster, to build/dashboards/."""

import sys
import tempfile
from pathlib import Path

from shakedown.monitor.links import DASHBOARDS
from tools.dashboards import programs
from tools.dashboards.cluster import NOW, cluster
from tools.dashboards.viewer import viewer


def main() -> int:
    pictures, faults = programs.BUILD / "dashboards", []
    pictures.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as directory,
        cluster(Path(directory), scrape_seconds=5) as made,
        viewer(made.prometheus, made.scrape_seconds, NOW) as browser,
    ):
        home = browser.open("campaign")
        runs = home["Runs"]
        addresses = {
            "run": runs.columns["Run"].links[runs.rows("Workload", "Status").index(("cg", "ok"))],
            "fabric": home.links["Fabric"],
            "nodes": home.links["Nodes and noise"],
        }
        for name in DASHBOARDS:
            faults += [f"{name}: {fault}" for fault in browser.open(addresses.get(name, name)).faults]
            browser.save_picture(pictures / f"{name}.png")
            print(f"Drew {pictures / name}.png")
    print(*faults, sep="\n", end="\n" * bool(faults), file=sys.stderr)
    return int(bool(faults))


try:
    sys.exit(main())
except programs.Missing as error:
    sys.exit(f"The dashboards can't be drawn: {error}.")
