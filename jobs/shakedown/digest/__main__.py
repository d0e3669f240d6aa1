"""Reads ["findings", CAMPAIGN] or ["history", CAMPAIGN...] as JSON, and answers in JSON."""

import gc
import json
import os
import sys
import time
from pathlib import Path

from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError

os.nice(19)
gc.disable()
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def answer(question: str, *directories: str) -> dict[str, object]:
    from shakedown.analysis import quick_scipy

    quick_scipy.enable()
    if question == "history":
        from shakedown.digest import steps

        return {"rows": list(steps.rows(map(Path, directories))), "runs": 0}
    from shakedown.digest import verdicts

    campaign = Campaign(directories[0])
    return {"rows": list(verdicts.rows(campaign)), "runs": len(campaign.recorded)}


try:
    json.dump(answer(*json.load(sys.stdin)) | {"cpu_seconds": time.process_time()}, sys.stdout)
except InputError as error:
    sys.exit(str(error))
