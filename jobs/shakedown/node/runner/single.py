"""`shakedown try`: one run, whose output can be followed and whose record is written whole to a file."""

from __future__ import annotations

import contextlib
import json
import signal
import sys

from shakedown.core import records
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.factors import configure
from shakedown.core.integrity import ImageGuard
from shakedown.node.runner.allocation import find_slurm, require_cluster
from shakedown.node.runner.collector_step import CollectorLost, Collectors
from shakedown.node.runner.run import Watching, execute_once

LIVE, OUTCOME = "live.out", "outcome.json"  # In the campaign, which has one run.


def main(argv: list[str]) -> int:
    campaign = Campaign(argv[0])
    plan, run = campaign.plan(), next(campaign.planned())
    find_slurm(plan["site"])
    require_cluster(plan["site"])
    config = configure(plan, run["workload"], run["factors"])
    ImageGuard().check(config.image)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that its step is ended too.
    try:
        with contextlib.closing(Collectors(plan["site"]["privileged"]["program"])) as collectors:
            result = execute_once(
                config, collectors, campaign.directory, Watching(live=campaign.directory / LIVE)
            )
    except CollectorLost as error:
        raise InputError(str(error)) from None
    outcome = {"record": result.record, "output": result.output}
    records.replace(campaign.directory / OUTCOME, json.dumps(outcome).encode())
    return 0
