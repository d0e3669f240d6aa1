"""Applying a profile, reading it back and undoing it. The caller holds the journal's lock."""

from __future__ import annotations

import errno
from typing import Any

from shakedown.core.errors import suggest
from shakedown.core.formatting import series
from shakedown.tuner import controls, vocabulary
from shakedown.tuner.host import Host, Lacking, Refusal
from shakedown.tuner.journal import Journal, boot_id, is_gone
from shakedown.tuner.knobs import Change, Resolver
from shakedown.tuner.protected_interfaces import Lifelines
from shakedown.tuner.slurm import Slurm

# How the kernel refuses to move an interrupt that it manages itself, that belongs to one CPU, or for which the
# CPU has no vector left.
_IMMOVABLE = (errno.EIO, errno.EPERM, errno.ENOSPC)
_FORBIDDEN = (errno.EPERM, errno.EOPNOTSUPP)  # How it refuses what the firmware has taken away.


def _find(host: Host, name: str) -> dict[str, Any]:
    if not vocabulary.PROFILE_NAME.fullmatch(name):
        raise Refusal(
            "that is not the name of a profile; the tuner takes a name, and never a path or a value"
        )
    if name not in host.config.profiles:
        raise Refusal(f"root has installed no profile '{name}'; {suggest(name, host.config.profiles)}")
    return dict(host.config.profiles[name])


def _resolve(resolver: Resolver, profile: dict[str, Any], knob: str) -> list[Change] | str:
    """Its changes; or, for an optional knob that the node lacks, why it does."""
    try:
        return resolver.changes(knob, profile["settings"][knob])
    except (Refusal, OSError) as error:
        if isinstance(error, Lacking) and knob in profile["optional"]:
            return str(error)
        raise Refusal(f"{knob} can't be set: {error}") from None


def _foresee(resolver: Resolver, profile: dict[str, Any], may_disrupt: bool) -> list[Change]:
    """All that the profile would change, or a refusal."""
    knobs = vocabulary.ordered(profile["settings"])
    disruptive = [knob for knob in knobs if vocabulary.split(knob)[0] in vocabulary.DISRUPTIVE]
    if disruptive and not may_disrupt:
        raise Refusal(
            f"{series(disruptive)} can disturb other users; use a reservation, or set shakedown_allow_disruptive"
        )
    found = {knob: _resolve(resolver, profile, knob) for knob in knobs}
    if all(isinstance(changes, str) for changes in found.values()):
        raise Refusal(
            f"the node has none of its settings: {series((f'{k}: {v}' for k, v in found.items()), 2)}"
        )
    return [change for changes in found.values() if not isinstance(changes, str) for change in changes]


def survey(host: Host) -> dict[str, str]:
    """Each installed profile, and why it can't work on this node, if it can't."""
    slurm, reasons = Slurm(host), {}
    resolver = Resolver(host, Lifelines(host, slurm))
    for name, profile in host.config.profiles.items():
        try:
            _foresee(resolver, profile, host.config.allow_disruptive or host.config.expects_reservation)
            slurm.require_epilog()
            reasons[name] = ""
        except Refusal as refusal:
            reasons[name] = f"root's profile '{name}' can't work: {refusal}"
    return reasons


def _make(host: Host, journal: Journal, knob: str, value: str, changes: list[Change], optional: bool) -> None:
    made, fixed = [], 0
    for control, wanted in changes:
        if wanted is None:
            continue
        try:
            if control.kind == "trigger":
                controls.write(host, control, wanted)
                value = "done"
            else:
                controls.settle(host, control, wanted)
                made.append(Change(control, wanted))
        except OSError as error:
            if optional and not made and control.kind == "file" and error.errno in _FORBIDDEN:
                journal.labels[knob] = f"absent ({control} can't be changed: {controls.explain(error)})"
                return
            if control.kind != "irq" or not (error.errno in _IMMOVABLE or is_gone(host, control)):
                raise Refusal(f"{knob}: {control} won't take {wanted!r}: {controls.explain(error)}") from None
            fixed += 1
            journal.originals.pop(control, None)
            journal.late.pop(control, None)
    if knob == "irq_affinity":
        moved = sum(control.kind == "irq" for control, _ in made)
        if not moved:
            raise Refusal(f"{knob}: the kernel lets none of {fixed} interrupts be moved")
        value = f"{made[-1].value} ({moved} of {len(host.glob('/proc/irq/*/smp_affinity_list'))} interrupts)"
    journal.changes[knob], journal.labels[knob] = made, value


def _change(host: Host, journal: Journal, resolver: Resolver, profile: dict[str, Any]) -> None:
    for knob in vocabulary.ordered(profile["settings"]):
        changes = _resolve(resolver, profile, knob)  # Anew, since SMT and MTU change what there is.
        if isinstance(changes, str):
            journal.labels[knob] = f"absent ({changes})"
            continue
        if late := journal.unsaved(host, changes):
            journal.late |= late
            journal.save(host)
        _make(host, journal, knob, profile["settings"][knob], changes, knob in profile["optional"])
    if reason := read_back(host, journal)[1]:  # A later setting may have undone an earlier.
        raise Refusal(reason)
    journal.complete = True
    journal.save(host)


def apply(host: Host, name: str, uid: int) -> None:
    profile, slurm = _find(host, name), Slurm(host)
    job = slurm.exclusive_job(uid)
    slurm.require_epilog()
    resolver = Resolver(host, Lifelines(host, slurm))
    may_disrupt = host.config.allow_disruptive or bool(job.reservation)
    changes = _foresee(resolver, profile, may_disrupt)
    if earlier := Journal.load(host):  # This job's, or that of one which is over, since this one is alone.
        earlier.undo(host)
        changes = _foresee(resolver, profile, may_disrupt)
    journal = Journal(name, job.id, uid, boot_id(host))
    journal.originals = journal.unsaved(host, changes)
    journal.save(host)
    try:
        journal.announce(host)
        _change(host, journal, resolver, profile)
    except Exception as error:
        try:
            journal.undo(host)
        except Refusal as failure:
            raise Refusal(f"{error}; then {failure}") from None
        raise Refusal(f"{error}; all was rolled back") from None


def read_back(host: Host, journal: Journal) -> tuple[dict[str, str], str]:
    """Each knob as it reads now, and what no longer holds."""
    knobs, faults = dict(journal.labels), []
    for knob, changes in journal.changes.items():
        for control, wanted in changes:
            try:
                found = controls.read(host, control)
            except OSError as error:
                found = f"nothing ({controls.explain(error)})"
            if found != wanted and not is_gone(host, control):
                knobs[knob] = f"{found} at {control}"
                faults.append(f"{knob} no longer holds: {control} reads {found}, not {wanted}")
                break
    return knobs, series(faults, 3)


def restore(host: Host, uid: int) -> None:
    """Undo the caller's own profile. Anyone else's is not theirs to end."""
    journal = Journal.load(host)
    if journal and uid in (0, journal.uid):
        journal.undo(host)


def after_job(host: Host, job: str) -> None:
    """Undo what this job left, or what was left before the node's last boot."""
    journal = Journal.load(host)
    if journal and (journal.job == job or journal.boot != boot_id(host)):
        journal.undo(host)
