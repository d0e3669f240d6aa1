"""Records for a planned campaign's blocks, as if they had run."""

from collections import defaultdict

from shakedown.core import records
from shakedown.core.campaign import RECORDS, Campaign


def run_blocks(directory, perform, most=None):
    """`perform` gives a planned run's own fields. Blocks that have records are left as they are."""
    campaign, blocks = Campaign(directory), defaultdict(list)
    done = {run["block"] for run in campaign.runs}
    for planned in campaign.planned():
        if planned["block"] not in done:
            blocks[planned["block"]].append(planned)
    for block, runs in list(blocks.items())[:most]:
        usual = {"attempt": "1", "status": "ok", "measurements": []}
        lines = [records.encode("run", run | usual | perform(run)) for run in runs]
        (directory / RECORDS / f"{block}.001.jsonl").write_bytes(b"".join(lines))
