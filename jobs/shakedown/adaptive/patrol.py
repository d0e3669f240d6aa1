"""A study on a schedule. Each call takes one step and ends, so nothing has to stay running between them."""

from __future__ import annotations

import calendar
import contextlib
import fcntl
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shakedown.adaptive import make_up, retest, waves
from shakedown.core import formatting, progress, records, slurm_nodes
from shakedown.core.campaign import HEADER, Campaign
from shakedown.core.errors import InputError
from shakedown.history import changes
from shakedown.history.formats import describe
from shakedown.node import campaign_jobs, queue
from shakedown.outliers import formats, heatmap
from shakedown.outliers.findings import Diagnosis
from shakedown.plan.design import design
from shakedown.plan.write import write
from shakedown.spec.site import Site

FINDINGS = "findings.txt"
_STAMP = "%Y%m%dT%H%M%SZ"
_MOST_ATTEMPTS = 3
_REMEMBERED = 12


def _quietly(_: str) -> None:
    """Print nothing: cron mails all output, and only findings deserve a mail."""


@dataclass(frozen=True)
class Patrol:
    study: Path
    site: Site
    directory: Path
    every: float  # Seconds.
    judge: Callable[[Campaign], Diagnosis]
    say: Callable[[str], None]

    def _campaigns(self) -> list[Path]:
        found = (path.parent for path in self.directory.glob(f"*/{HEADER}"))
        return sorted(path for path in found if re.fullmatch(r"\d{8}T\d{6}Z", path.name))

    def _begin(self, now: float) -> None:
        planned = design(self.study, self.site, {})
        if not planned.fleet:  # A job for all the nodes would wait for ever on one that is down.
            site, service = self.site.model_copy(deep=True), slurm_nodes.service(self.site.as_dict()["slurm"])
            missing = sum(map(bool, service.values()))
            site.slurm.nodes = min(site.slurm.nodes, len(service) - missing)
            if not site.slurm.nodes:
                raise InputError("no node is up, so nothing can be run; see `sinfo -R`")
            if missing:
                site.notes.append(
                    f"Not tested: {formatting.count(missing, 'node')}, down, drained or reserved."
                )
            planned = design(self.study, site, {})
        out = self.directory / time.strftime(_STAMP, time.gmtime(now))
        queue.submit(write(planned, out)[1], _quietly)

    def _add_wave(self, campaign: Campaign) -> bool:
        """The suspects are chosen by the patrol's own limits."""
        header = campaign.header
        if not header.keys() & {"fleet", "retest"}:
            return waves.add_wave(campaign.directory)[0]
        with contextlib.suppress(InputError):  # It will be told with the findings.
            if "fleet" in header:
                return make_up.next_wave(campaign, self.judge)[0]
            if waves.is_done(campaign) and "from" not in header["retest"]:
                return retest.add(campaign, self.judge(campaign))[0]
        return False

    def _go_on(self, campaign: Campaign) -> bool:
        """Whether there is more to wait for."""
        if "fleet" in campaign.header:
            make_up.withdraw_stuck(campaign.directory, _quietly)
            campaign = Campaign(campaign.directory)
        blocks = campaign_jobs.survey(campaign)
        if active := [block for block in blocks if block.state in (*queue.ACTIVE, progress.UNKNOWN)]:
            # A suspect that has since been drained must not hold the findings back.
            retesting = "from" in campaign.header.get("retest", ())
            return not (retesting and all(block.reason.startswith("ReqNodeNotAvail") for block in active))
        more = self._add_wave(campaign)
        if not more and not waves.is_done(campaign := Campaign(campaign.directory)):
            unfinished = (block for block in campaign_jobs.survey(campaign) if block.state != "done")
            more = all(len(block.attempts) < _MOST_ATTEMPTS for block in unfinished)
        if more:
            queue.submit(campaign.directory, _quietly)
        return more

    def _conclude(self, campaign: Campaign) -> bool:
        """Whether all is well."""
        lines, is_well = [str(campaign.directory), *campaign.header["notes"]], waves.is_done(campaign)
        if not is_well:
            lines.append("It did not finish; see `shakedown status`.")
        try:
            diagnosis = self.judge(campaign)
            files = {
                "sheet.csv": formats.as_csv,
                "exclude.txt": formats.as_hostlist,
                "heat.svg": heatmap.as_svg,
            }
            for name, form in files.items():
                records.replace(campaign.directory / name, f"{form(diagnosis)}\n".encode())
            lines += [*diagnosis.cautions[:20], formats.as_table(diagnosis)]
            lines += ["Some findings have had no retest; see `shakedown outliers --retest`."] * bool(
                diagnosis.awaiting
            )
            is_well &= not diagnosis.is_bad
        except InputError as error:
            lines, is_well = [*lines, str(error)], False
        past = changes.trace(self._campaigns()[-_REMEMBERED:])
        lines += describe([mark for mark in past.marks if mark.campaign in past.campaigns[-2:]])
        self.say(text := "\n".join(lines))
        records.replace(campaign.directory / FINDINGS, f"{text}\n".encode(errors="replace"))
        return is_well

    def step(self, now: float) -> bool:
        """False if a campaign has just ended with something wrong."""
        self.directory.mkdir(parents=True, exist_ok=True)
        with (self.directory / ".lock").open("w") as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                return True
            except OSError:
                pass  # Lustre is often mounted without locks.
            latest = next(reversed(self._campaigns()), None)
            # cron starts a few seconds early or late, which must not delay the next campaign by a whole call.
            is_due = not latest or now - calendar.timegm(time.strptime(latest.name, _STAMP)) > self.every - 30
            if latest and not (latest / FINDINGS).exists():
                if not is_due and self._go_on(Campaign(latest)):
                    return True
                queue.cancel(latest, _quietly)
                return self._conclude(Campaign(latest))
            if is_due:
                self._begin(now)
            return True
