"""The limits that Slurm's accounting puts on a user's jobs, beside the partition's own."""

from __future__ import annotations

import os
import pwd
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shakedown.core import slurm
from shakedown.core.errors import InputError, suggest
from shakedown.core.model.site import SlurmDict, SlurmLimit

Row = dict[str, str]

_ASSOCIATION_COLUMNS = "Account,Partition,QOS,DefaultQOS,MaxWall,MaxTRES,MaxSubmit,GrpTRES,GrpSubmit"
_TRES_COLUMNS = ("MaxTRES", "MaxTRESPU", "MaxTRESPA", "GrpTRES")  # One job can't be over any of them.
_SUBMIT_COLUMNS = ("MaxSubmitPU", "MaxSubmitPA", "GrpSubmit")
_MEGABYTES = {"": 1, "M": 1, "G": 1 << 10, "T": 1 << 20, "P": 1 << 30}


class Policy(NamedTuple):
    holders: list[tuple[str, Row]]  # Each one's name and limits. The first to set a limit decides it.
    flags: set[str]  # Of the job's QOS.


def parse_table(text: str) -> list[Row]:
    """`sacctmgr --parsable` or `--parsable2`, with its header."""
    header, *rows = [line.split("|") for line in text.splitlines() if line.strip()] or [[]]
    return [dict(zip(header, row)) for row in rows]


def _show(*words: str) -> list[Row]:
    return parse_table(slurm.call(["sacctmgr", "--parsable2", "show", *words]).stdout)


def choose(
    qos_rows: Sequence[Row], associations: Sequence[Row], account: str, partition: Row, wanted_qos: str
) -> Policy:
    """An association for the partition comes before the user's general one."""
    own = [
        row
        for row in associations
        if row["Account"] == account.lower() and row["Partition"] in ("", partition["PartitionName"])
    ]
    association = max(own, key=lambda row: row["Partition"], default={})
    known, allowed = {row["Name"]: row for row in qos_rows}, association.get("QOS", "").split(",")
    name = wanted_qos.lower() or association.get("Def QOS") or (len(allowed) == 1 and allowed[0]) or "normal"
    if wanted_qos and name not in known:
        raise InputError(f"shakedown_slurm_options: Slurm has no qos '{wanted_qos}'; {suggest(name, known)}")
    flags = set(known.get(name, {}).get("Flags", "").split(","))
    order = [name, partition.get("QoS")] if "OverPartQOS" in flags else [partition.get("QoS"), name]
    holders = [(f"the QOS {each}", known[each]) for each in order if each and each in known]
    account_limits = {**association, "MaxSubmitPU": association.get("MaxSubmit", "")}
    return Policy([*holders, (f"the account {account}", account_limits)], flags)


def read(config: Row, partition: Row, options: Mapping[str, str]) -> Policy | None:
    """None where no limit is enforced, or where users may not ask. `status` then names the one that is met."""
    if not re.search("limits|safe|all", config.get("AccountingStorageEnforce", "")):
        return None
    user, cluster = pwd.getpwuid(os.getuid()).pw_name, f"cluster={config['ClusterName']}"
    try:
        qos_rows = _show("qos")
        associations = _show("associations", f"user={user}", cluster, f"format={_ASSOCIATION_COLUMNS}")
        usual = (row["Def Acct"] for row in _show("user", user, cluster, "format=DefaultAccount"))
    except InputError:
        return None
    return choose(
        qos_rows, associations, options.get("account") or next(usual, ""), partition, options.get("qos", "")
    )


def _first(policy: Policy, column: str, key: str = "") -> Iterator[tuple[str, str]]:
    """The limit in force and whose it is, if there is one. `key` picks from a list such as cpu=512,node=4."""
    for whose, row in policy.holders:
        text = row.get(column, "")
        if value := dict(re.findall(r"([^,=]+)=([^,]+)", text)).get(key) if key else text:
            yield value, whose
            return


def _amount(text: str) -> float:
    number, unit = re.findall(r"([\d.]+)([A-Z]?)", text)[0]
    return float(number) * _MEGABYTES.get(unit, 1)


def apply(policy: Policy, described: SlurmDict, count: int, kinds: Sequence[Row]) -> SlurmDict:
    """`described` has the partition's limits; it has `count` nodes, of these `kinds`. Jobs take whole nodes."""
    per_node = {
        "node": 1,
        "cpu": max(int(node.get("CPUEfctv", node["CPUTot"])) for node in kinds),
        "mem": max(int(node["RealMemory"]) for node in kinds),
    }
    found: dict[SlurmLimit, list[tuple[int | None, str]]] = {
        "minutes": [(slurm.parse_minutes(text), whose) for text, whose in _first(policy, "MaxWall")],
        "nodes": [
            (int(_amount(text) // each), whose)
            for column in _TRES_COLUMNS
            for key, each in per_node.items()
            for text, whose in _first(policy, column, key)
        ],
        "submit": [
            (int(text), whose) for column in _SUBMIT_COLUMNS for text, whose in _first(policy, column)
        ],
    }
    if "PartitionTimeLimit" not in policy.flags or not found["minutes"]:
        found["minutes"].append((described["max_minutes"], ""))
    found["nodes"].append((count if "PartitionMaxNodes" in policy.flags else described["nodes"], ""))
    least = {
        what: min(known)
        for what, limits in found.items()
        if (known := [(value, whose) for value, whose in limits if value is not None])
    }
    for what, (value, whose) in least.items():
        if value < 1:
            raise InputError(
                f"{whose or 'the partition'} allows no job on a whole node (its limit on {what}); "
                "choose another qos or account in shakedown_slurm_options"
            )
    limited = described.copy()
    limited["nodes"] = least["nodes"][0]
    if "minutes" in least:
        limited["max_minutes"] = least["minutes"][0]
    if "submit" in least:
        limited["max_submit"] = least["submit"][0]
    limited["limited_by"] = {what: whose for what, (_, whose) in least.items() if whose}
    return limited
