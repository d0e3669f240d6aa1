"""Run the groups named as arguments, or all of them. A group is a module in bench/groups with `rows()`."""

import importlib
import pkgutil
import sys

from bench import groups
from bench.harness import Row
from shakedown.core import formatting, terminal
from shakedown.core.errors import suggest

# Fixed widths, since each row is printed as soon as it is measured.
LAYOUT = "{:<52} {:>16} {:>30} {:>25} {:>15}  {}"


def line(row: Row) -> str:
    return LAYOUT.format(
        row.name,
        f"{formatting.number(row.ours)} {row.unit}",
        f"{row.peer_name} {formatting.number(row.peer)}",
        f"{formatting.ratio(row.ratio)} [{formatting.interval(row.low, row.high)}]",
        "" if row.target is None else f"{row.bound} {formatting.number(row.target, 3)}",
        row.verdict,
    )


def main(asked: list[str]) -> int:
    known = [module.name for module in pkgutil.iter_modules(groups.__path__)]
    for name in asked:
        if name not in known:
            print(f"bench: there is no group '{name}'; {suggest(name, known)}", file=sys.stderr)
            return 2
    print(LAYOUT.format("target", "ours", "peer", "ratio [interval]", "must be", "verdict"))
    missed = False
    for name in asked or known:
        for row in importlib.import_module(f"{groups.__name__}.{name}").rows():
            terminal.say(line(row))
            missed |= row.verdict == "missed"
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
