import gc
import os
import sys
from pathlib import Path
from typing import Literal

import click

from shakedown.cli.arguments import campaigns_argument
from shakedown.core import terminal
from shakedown.core.errors import InputError


def parse_fraction(ctx: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise click.BadParameter(f"'{text}' is not a number; write 2% or 0.02") from None


def start_quickly() -> None:
    """For a command that reads campaigns, analyses them and ends."""
    gc.disable()  # Records hold no cycles, and searching them for some takes longer than reading them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or NumPy starts an idle thread for each core.
    from shakedown.analysis import quick_scipy

    quick_scipy.enable()


def keep_until_exit(*objects: object) -> None:
    """Freeing the records one by one would add a tenth to the time. A cycle is never collected here."""
    kept = list(objects)
    kept.append(kept)


@click.command("compare")
@campaigns_argument
@click.option("--by", metavar="FACTOR", help="The factor to compare.  [default: each that varies]")
@click.option("--baseline", metavar="LEVEL", help="The level to compare with.  [default: the study's]")
@click.option("--margin", metavar="2%", callback=parse_fraction, help="How close counts as the same.")
@click.option("--curves", is_flag=True, help="Also compare each point of each curve.")
@click.option("--per", type=click.Choice(["node", "core"]), help="Compare performance per node or per core.")
@click.option("--strict", is_flag=True, help="Make the gate fail also where it could not judge.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "markdown", "junit"]),
    default="table",
    show_default=True,
)
def compare_command(
    campaigns: tuple[Path, ...],
    by: str | None,
    baseline: str | None,
    margin: float | None,
    curves: bool,
    per: Literal["node", "core"] | None,
    strict: bool,
    form: str,
) -> None:
    """Give ratios, 95% intervals and verdicts. A ratio above 1 is better than the baseline.

    Two campaigns without --by make a regression gate: the second is compared with the first, and the exit
    status is 1 if anything is worse, fails more, falls to zero or is often far slower.

    \b
    shakedown compare networks --by interconnect --baseline tcp
    shakedown compare smt --by layout --per node
    shakedown compare before-upgrade after-upgrade --format junit > gate.xml
    """
    is_gate = by is None and len(campaigns) == 2
    if strict and not is_gate:
        raise InputError(
            "--strict is for the gate; name two campaigns, the earlier first, and leave out --by"
        )
    start_quickly()
    from shakedown.analysis import compare, gate
    from shakedown.analysis.formats import FORMATS
    from shakedown.analysis.gaps import cautions, why_empty
    from shakedown.analysis.selected import without_selected
    from shakedown.core.campaign import Campaign

    opened = [without_selected(Campaign(directory)) for directory in campaigns]
    comparisons = compare(opened, by, baseline, margin, curves=curves, per=per)
    keep_until_exit(opened, comparisons)
    for caution in cautions(opened):
        terminal.warn(caution)
    if not comparisons:
        raise InputError(why_empty(opened, by, per))
    terminal.say(FORMATS[form](comparisons))
    if not is_gate:
        return
    is_red = any(each.regressed for each in comparisons)
    if not is_red and not any(each.level_side.used and each.baseline_side.used for each in comparisons):
        raise InputError(
            f"{campaigns[0]} and {campaigns[1]} have no result in common, so nothing was checked; "
            "run the same study in both"
        )
    doubts = list(gate.unjudged(comparisons))
    for doubt in doubts:
        terminal.warn(doubt)
    if is_red or (strict and doubts):
        sys.exit(1)
