"""The columns of a tidy table, as `export` writes them and `import` reads them."""

import re

REQUIRED = ("workload", "metric", "value", "unit")
FIXED = (*REQUIRED, "better", "status", "block")

# Any other plain name is read as a factor, so an export's further columns have a prefix.
SHAPE = ("nodes", "ranks", "threads", "cores_per_node", "ranks_per_full_node")
RUN = (
    "run.id",
    "run.campaign",
    "run.attempt",
    "run.profiled",
    "run.reason",
    *(f"run.{name}" for name in SHAPE),
    "run.hosts",
    "run.unproved",
    "run.flags",
    "run.format",
)
# These are no factors if they only number the repeats.
REPEAT = (
    "run",
    "run_id",
    "run id",
    "run number",
    "run #",
    "repeat",
    "rep",
    "repetition",
    "replicate",
    "trial",
    "iteration",
    "iter",
    "sample",
)
AT = "at."
PROVENANCE = "provenance."
FACTOR = "factor."
PREFIXES = (AT, PROVENANCE, FACTOR)

ExportedValue = str | int | float | None
ExportedRow = dict[str, ExportedValue]


def words(name: str) -> list[str]:
    """Of a heading or a metric's name, in lower case, whether it is written like NodeList or node_list."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def for_factor(name: str) -> str:
    """A factor's column: its name, unless that would be read as something else."""
    folded = name.casefold()
    return FACTOR + name if folded in FIXED + RUN + REPEAT or folded.startswith(PREFIXES) else name
