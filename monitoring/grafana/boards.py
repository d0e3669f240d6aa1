"""The six dashboards. To write their JSON: python -m monitoring.grafana.boards"""

import json
from pathlib import Path

from monitoring.grafana import campaign, cluster, compare, history, run

DIRECTORY = Path(__file__).with_name("dashboards")


def render() -> dict[str, str]:
    """Each dashboard's file name and JSON."""
    boards = (
        campaign.board(),
        run.board(),
        compare.board(),
        cluster.fabric(),
        cluster.nodes(),
        history.board(),
    )
    return {
        f"{board['uid'].removeprefix('shakedown-')}.json": json.dumps(board, indent=1, sort_keys=True) + "\n"
        for board in boards
    }


if __name__ == "__main__":
    for name, text in render().items():
        (DIRECTORY / name).write_text(text)
