"""Does `explain` name the faults that are planted in the lab, and nothing when none is?

Every campaign has the same study and a serial number for a name. Each is set against the last healthy one.
"""

import contextlib
import random
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.cluster import Deployment, fresh_lab, shell
from bench.harness import Row, against_limit
from shakedown.lab import faults
from shakedown.spec import yamlfile

HEALTHY = "none"
CAUSES = {
    "throttle": "link-bandwidth",
    "delay": "latency",
    "loss": "packet-loss",
    "hog": "os-noise",
    "imbalance": "imbalance",
}
_ON_A_NODE = ("hog", "imbalance")  # With two nodes, a link's two ends can't be told apart.
_ROUNDS = 10


def campaign(lab: Deployment, name: str, kind: str, node: str, **changes: object) -> Path:
    """All its blocks run in one job, since Slurm takes longer to start an array's task than a block runs."""
    study = {**yamlfile.read(faults.STUDY).data, "name": name, **changes}
    solver = study["workloads"][0]
    planned = lab.plan(study, {solver: faults.STUDY.with_name(solver).read_text()})
    (script,) = planned.glob("*.sbatch")
    tasks = " ".join(map(str, range(int(study["repeats"]))))
    blocks = f"for task in {tasks}; do SLURM_ARRAY_TASK_ID=$task bash {shlex.quote(str(script))}; done"
    job = ["--nodes=2", "--exclusive", "--mem=0", "--time=3", f"--output={planned}/slurm/%j.out"]
    with contextlib.nullcontext() if kind == HEALTHY else faults.planted(kind, node):
        shell("sbatch", *job, "--wrap", blocks)
        lab.finish(planned)
    return planned


def named(old: Path, new: Path) -> list[tuple[str, list[str]]]:
    from shakedown.explain import explain

    return [(cause.name, list(cause.nodes)) for each in explain([old, new]) for cause in each.causes]


def is_right(kind: str, node: str, causes: Sequence[tuple[str, list[str]]]) -> bool:
    """The fault must be named alone, and at its node."""
    if kind == HEALTHY:
        return not causes
    return [name for name, _ in causes] == [CAUSES[kind]] and (
        kind not in _ON_A_NODE or causes[0][1] == [node]
    )


def trials(lab: Deployment, rounds: int, seed: int = 0) -> Iterator[tuple[str, str, Path, Path]]:
    """What was planted and where, and the campaigns before and with it."""
    chance = random.Random(seed)
    kinds = [*CAUSES, HEALTHY, HEALTHY]
    healthy = campaign(lab, "c0", HEALTHY, "")
    for number, kind in enumerate((k for _ in range(rounds) for k in chance.sample(kinds, len(kinds))), 1):
        node = chance.choice(["n1", "n2"])
        new = campaign(lab, f"c{number}", kind, node)
        yield kind, node, healthy, new
        healthy = new if kind == HEALTHY else healthy


def measure(lab: Deployment, seed: int = 0) -> Iterator[Row]:
    right: dict[str, list[bool]] = defaultdict(list)
    for kind, node, old, new in trials(lab, _ROUNDS, seed):
        causes = named(old, new)
        right[kind].append(is_right(kind, node, causes))
        if not right[kind][-1]:
            print(f"planted {kind} on {node}, named {causes}: {old} {new}", file=sys.stderr)
    for kind in [*CAUSES, HEALTHY]:
        what, least = ("nothing named on a healthy lab", 19) if kind == HEALTHY else (f"{kind} named", 9)
        name = f"explain: {what}, of {len(right[kind])} trials"
        yield against_limit(name, "", [sum(right[kind])], "at least", least)


def rows() -> Iterator[Row]:
    with fresh_lab() as lab:
        yield from measure(lab)
