"""A winning root tuning as a tuned profile and as Ansible tasks, with which an administrator keeps it for good.

The settings are those that the nodes read back during the runs. A profile's definition may have changed since, and
may hold optional settings that these nodes lack, and so were never measured.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from shakedown.core import formatting, results, terminal
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.model.evidence import NodeEvidence
from shakedown.core.model.levels import TuningDict
from shakedown.core.model.plan import Plan
from shakedown.plan.tuned_profile import TunedProfile, translate
from shakedown.templating import render

_TASKS = Path(__file__).with_name("tuned_tasks.yml.j2")
_MOST_RUNS = 20  # Whose evidence is read.
_OF_THE_JOB = ("thp", "malloc_huge_pages", "async_progress", "cpu_frequency", "env")


def needs_root(plan: Plan, factors: Mapping[str, str]) -> bool:
    level = plan["tunings"][factors.get("tuning", "default")]
    return bool(level["profile"] or level["kernel_arguments"] or level["os_release"])


def _evidence(campaign: Campaign, tuning: str, of_others: bool = False) -> list[NodeEvidence]:
    runs = [
        run
        for run in filter(results.is_ok, campaign.runs)
        if (run["factors"].get("tuning", "default") == tuning) != of_others
    ]
    return [node for run in runs[-_MOST_RUNS:] for node in campaign.evidence(run).values()]


def _knobs(nodes: Iterable[NodeEvidence], left: dict[str, str]) -> dict[str, str]:
    """The settings that were the same wherever they were in force. Adds the others to `left`."""
    read: dict[str, dict[str, None]] = {}
    for node in nodes:
        for knob, text in node["profile"]["knobs"].items():
            value = re.sub(r" \(\d+ of \d+ interrupts\)$", "", text) if knob == "irq_affinity" else text
            read.setdefault(knob, {})["on" if knob == "drop_caches" and value == "done" else value] = None
    held = {}
    for knob, texts in read.items():
        values = [text for text in texts if not text.startswith("absent (")]
        if len(values) == 1:
            held[knob] = values[0]
        elif values:
            left[knob] = f"it differed between nodes or runs: {formatting.series(values)}"
        else:
            left[knob] = (
                f"it was not in force during the runs, since {next(iter(texts))[len('absent (') : -1]}"
            )
    return held


def _arguments(
    level: TuningDict, nodes: Sequence[NodeEvidence], others: Sequence[NodeEvidence], left: dict[str, str]
) -> list[str]:
    """A level may name a kernel argument without its value, which the nodes then tell. Adds the rest to `left`."""
    booted = [node["cmdline"].split() for node in nodes]
    common = [word for word in dict.fromkeys(booted[0]) if all(word in words for words in booted)]
    found = []
    for name in level["kernel_arguments"]:
        words = [word for word in common if name in (word, word.partition("=")[0])]
        found += words
        if not words:
            left[name] = "the nodes were booted with different values of this kernel argument"
    usual = {word for node in others for word in node["cmdline"].split()}
    for word in common if level["feature"] and others else ():
        if word not in (*usual, *found):
            left[word] = "only this level's nodes had that kernel argument, but the tuning doesn't name it"
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class RootTuning:
    name: str  # Of the profile, for tuned.
    profile: TunedProfile
    remarks: list[str]

    @property
    def _notes(self) -> list[str]:
        """What the administrator must know before applying it."""
        notes = [f"NOT INCLUDED: {setting}: {why}." for setting, why in self.profile.left.items()]
        if any(path.endswith("smt/control") for path in self.profile.sections.get("sysfs", ())):
            notes += [
                "This sets SMT. Make the nodes' CPU counts in slurm.conf agree, or Slurm will drain them."
            ]
        if "bootloader" in self.profile.sections:
            notes += [
                "The kernel arguments take effect at the next boot, on nodes that boot by GRUB. They then hold at "
                "every boot level, so take the levels that add them out of tuning_boot_levels."
            ]
        return notes

    @property
    def _stands_alone(self) -> bool:
        """Whether the runs had a tuned profile of its choice, in place of the nodes' own."""
        return "main" in self.profile.sections

    def _comments(self, usage: str) -> Iterator[str]:
        for text in (*self.remarks, usage, *self._notes):
            yield from terminal.paragraph(text, "# ", "  ")

    def _settings(self) -> list[str]:
        return list(self.profile.lines(f"Settings measured with Shakedown ({self.name})"))

    def as_tuned(self) -> str:
        usage = (
            f"Save this on each node as /etc/tuned/{self.name}/tuned.conf (under /etc/tuned/profiles/, if tuned has "
            f"that), and run `tuned-adm profile {self.name}`."
        )
        if not self._stands_alone:
            usage += " If `tuned-adm active` shows a profile, name that first: the runs had it too."
        return "\n".join([*self._comments(usage), "", *self._settings()])

    def as_ansible(self) -> str:
        usage = "Import these tasks into a play on the compute nodes, with `become: true`, while no job runs there."
        return render(
            _TASKS,
            comments=self._comments(usage),
            name=self.name,
            settings=self._settings(),
            stands_alone=self._stands_alone,
            notes=[terminal.printable(note).replace("'", "''") for note in self._notes],
        ).rstrip()

    def text(self, form: str) -> str:
        return self.as_tuned() if form == "tuned" else self.as_ansible()


def root_tuning(campaign: Campaign, factors: Mapping[str, str], remarks: Sequence[str]) -> RootTuning:
    """That of the configuration with these factors. `remarks` say how it was chosen."""
    plan, tuning = campaign.plan(), factors.get("tuning", "default")
    level, where = plan["tunings"][tuning], f"{campaign.directory}: tuning={tuning}"
    if not needs_root(plan, factors):
        raise InputError(
            f"{where}, which the configuration to use has, sets nothing as root; --format sbatch gives all of it"
        )
    if not (nodes := _evidence(campaign, tuning)):
        raise InputError(
            f"{where} has no valid run whose evidence tells its settings; see `shakedown status`, "
            "and restore records/*.detail.gz if those are gone"
        )
    left: dict[str, str] = {}
    knobs = _knobs(nodes, left)
    arguments = _arguments(level, nodes, _evidence(campaign, tuning, of_others=True), left)
    profile = translate(knobs, arguments, nodes[0]["cmdline"], plan["site"]["devices"])
    profile.left |= left
    if level["os_release"]:
        profile.left[f"os_release={level['os_release']}"] = (
            "only your provisioning system can change the OS image"
        )
    for key in (key for key, value in level.items() if value and key in _OF_THE_JOB):
        profile.left[f"the tuning's `{key}`"] = "each job sets it, as the script from --format sbatch does"
    if not profile.sections:
        reasons = "; ".join(f"{setting}: {why}" for setting, why in profile.left.items())
        raise InputError(f"{where} has no setting that tuned can hold. {reasons}")
    origin = (
        f"These are the settings of tuning={tuning}, as read back in the campaign {campaign.header['id']}."
    )
    lab = ["It ran in the lab, which tells nothing of real hardware."] * plan["site"]["lab"]
    name = "shakedown-" + re.sub(r"[^A-Za-z0-9_.-]+", "-", tuning)
    return RootTuning(name, profile, [*remarks, origin, *lab])
