"""Applying a tuning profile, reading it back and undoing it. The caller holds the journal's lock."""

from __future__ import annotations

import errno

from shakedown.core.errors import suggest
from shakedown.core.formatting import series
from shakedown.tuner import controls, vocabulary
from shakedown.tuner.host import Host, TunerRefusal, TuningProfileDict, Unsupported
from shakedown.tuner.journal import Journal, boot_id, is_gone
from shakedown.tuner.knobs import ControlChange, Resolver
from shakedown.tuner.protected_interfaces import ProtectedInterfaces
from shakedown.tuner.slurm import SlurmClient

# The kernel's errors for an interrupt that can't be moved: it manages the interrupt itself, the interrupt
# belongs to one CPU, or the target CPU has no vector left.
_IMMOVABLE = (errno.EIO, errno.EPERM, errno.ENOSPC)
_FORBIDDEN = (errno.EPERM, errno.EOPNOTSUPP)  # Its errors for a knob that the firmware has locked.


def _find(host: Host, name: str) -> TuningProfileDict:
    if not vocabulary.PROFILE_NAME.fullmatch(name):
        raise TunerRefusal(
            "that is not the name of a tuning profile; the tuner takes a name, and never a path or a value"
        )
    if name not in host.config.profiles:
        raise TunerRefusal(
            f"root has installed no tuning profile '{name}'; {suggest(name, host.config.profiles)}"
        )
    return host.config.profiles[name].copy()


def _resolve(resolver: Resolver, profile: TuningProfileDict, knob: str) -> list[ControlChange] | str:
    """The knob's changes. For an optional knob that the node lacks, the reason instead."""
    try:
        return resolver.changes(knob, profile["settings"][knob])
    except (TunerRefusal, OSError) as error:
        if isinstance(error, Unsupported) and knob in profile["optional"]:
            return str(error)
        raise TunerRefusal(f"{knob} can't be set: {error}") from None


def _plan_changes(resolver: Resolver, profile: TuningProfileDict, may_disrupt: bool) -> list[ControlChange]:
    """Every change that the tuning profile would make. Raises TunerRefusal if it can't be applied."""
    knobs = vocabulary.ordered(profile["settings"])
    disruptive = [knob for knob in knobs if vocabulary.split(knob)[0] in vocabulary.DISRUPTIVE]
    if disruptive and not may_disrupt:
        raise TunerRefusal(
            f"{series(disruptive)} can disturb other users; use a reservation, or set shakedown_allow_disruptive"
        )
    found = {knob: _resolve(resolver, profile, knob) for knob in knobs}
    if all(isinstance(changes, str) for changes in found.values()):
        raise TunerRefusal(
            f"the node has none of its settings: {series((f'{k}: {v}' for k, v in found.items()), 2)}"
        )
    return [change for changes in found.values() if not isinstance(changes, str) for change in changes]


def survey(host: Host) -> dict[str, str]:
    """Each installed tuning profile, and why it can't work on this node, if it can't."""
    slurm, reasons = SlurmClient(host), {}
    resolver = Resolver(host, ProtectedInterfaces(host, slurm))
    for name, profile in host.config.profiles.items():
        try:
            _plan_changes(resolver, profile, host.config.allow_disruptive or host.config.expects_reservation)
            slurm.require_epilog()
            reasons[name] = ""
        except TunerRefusal as refusal:
            reasons[name] = f"the tuning profile '{name}' can't work: {refusal}"
    return reasons


def _apply_knob(
    host: Host, journal: Journal, knob: str, value: str, changes: list[ControlChange], optional: bool
) -> None:
    made, fixed = [], 0
    for control, wanted in changes:
        if wanted is None:
            continue
        try:
            if control.kind == "trigger":
                controls.write(host, control, wanted)
                value = "done"
            else:
                controls.write_and_verify(host, control, wanted)
                made.append(ControlChange(control, wanted))
        except OSError as error:
            if optional and not made and control.kind == "file" and error.errno in _FORBIDDEN:
                journal.labels[knob] = f"absent ({control} can't be changed: {controls.explain(error)})"
                return
            if control.kind != "irq" or not (error.errno in _IMMOVABLE or is_gone(host, control)):
                raise TunerRefusal(
                    f"{knob}: {control} won't take {wanted!r}: {controls.explain(error)}"
                ) from None
            fixed += 1
            journal.originals.pop(control, None)
            journal.late.pop(control, None)
    if knob == "irq_affinity":
        moved = sum(control.kind == "irq" for control, _ in made)
        if not moved:
            raise TunerRefusal(f"{knob}: the kernel lets none of {fixed} interrupts be moved")
        value = f"{made[-1].value} ({moved} of {len(host.glob('/proc/irq/*/smp_affinity_list'))} interrupts)"
    journal.changes[knob], journal.labels[knob] = made, value


def _apply_knobs(host: Host, journal: Journal, resolver: Resolver, profile: TuningProfileDict) -> None:
    for knob in vocabulary.ordered(profile["settings"]):
        changes = _resolve(resolver, profile, knob)  # Again, since SMT and MTU change which controls exist.
        if isinstance(changes, str):
            journal.labels[knob] = f"absent ({changes})"
            continue
        if late := journal.unsaved_originals(host, changes):
            journal.late |= late
            journal.save(host)
        _apply_knob(host, journal, knob, profile["settings"][knob], changes, knob in profile["optional"])
    if reason := read_back(host, journal)[1]:  # A later setting may have undone an earlier.
        raise TunerRefusal(reason)
    journal.complete = True
    journal.save(host)


def apply(host: Host, name: str, uid: int) -> None:
    profile, slurm = _find(host, name), SlurmClient(host)
    job = slurm.exclusive_job(uid)
    slurm.require_epilog()
    resolver = Resolver(host, ProtectedInterfaces(host, slurm))
    may_disrupt = host.config.allow_disruptive or bool(job.reservation)
    changes = _plan_changes(resolver, profile, may_disrupt)
    # This job has the node to itself, so an earlier journal is its own or that of a job that has ended.
    if earlier := Journal.load(host):
        earlier.undo(host)
        changes = _plan_changes(resolver, profile, may_disrupt)
    journal = Journal(name, job.id, uid, boot_id(host))
    journal.originals = journal.unsaved_originals(host, changes)
    journal.save(host)
    try:
        journal.publish_metric(host)
        _apply_knobs(host, journal, resolver, profile)
    except Exception as error:
        try:
            journal.undo(host)
        except TunerRefusal as failure:
            raise TunerRefusal(f"{error}; then {failure}") from None
        raise TunerRefusal(f"{error}; all was rolled back") from None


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
    """Undo the tuning profile if the caller applied it, or is root."""
    journal = Journal.load(host)
    if journal and uid in (0, journal.uid):
        journal.undo(host)


def after_job(host: Host, job: str) -> None:
    """Undo what this job left, or what was left before the node's last boot."""
    journal = Journal.load(host)
    if journal and (journal.job == job or journal.boot != boot_id(host)):
        journal.undo(host)
