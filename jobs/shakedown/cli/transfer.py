"""`shakedown import` and `shakedown export`."""

from pathlib import Path

import click

from shakedown.cli.arguments import campaign_argument
from shakedown.core import terminal
from shakedown.core.errors import InputError


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@click.option(
    "--into",
    required=True,
    type=click.Path(path_type=Path),
    metavar="CAMPAIGN",
    help="The campaign to add to. It is made if it is new.",
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="FACTOR=LEVEL",
    help="A level to give all runs in these files.",
)
@click.option(
    "--decimal",
    type=click.Choice(["point", "comma"]),
    help="A table's decimal mark, where its values don't show it.",
)
@click.option(
    "--encoding",
    metavar="NAME",
    help="The files' text encoding, such as windows-1251. UTF-8, UTF-16, UTF-32 and Windows-1252 are detected.",
)
@click.option(
    "--replace", is_flag=True, help="Replace an earlier import of the same file, or of the same results."
)
def import_command(
    files: tuple[Path, ...],
    into: Path,
    labels: tuple[str, ...],
    decimal: str | None,
    encoding: str | None,
    replace: bool,
) -> None:
    """Add results from elsewhere to a campaign.

    Files are recognised by content: the output of programs such as OSU, Intel MPI Benchmarks, HPL, HPCC,
    HPCG, STREAM, HPCCG, miniFE, LAMMPS, SNAP, MILC, Quantum ESPRESSO, NWChem and mpiP; or a table (CSV, JSON,
    Parquet) with the columns workload, metric, value and unit. If one file is refused, none is imported.

    \b
    Examples:
      shakedown import ib/slurm-*.out --into networks --label network=ib
      shakedown import roce/slurm-*.out --into networks --label network=roce
      shakedown compare networks --by network --baseline roce
    """
    from shakedown.transfer import importing, summary

    for outcome in importing.import_files(
        files, into, importing.parse_labels(labels), decimal, replace, encoding
    ):
        for line in summary.describe(outcome):
            terminal.say(terminal.printable(line))


@click.command("export")
@campaign_argument
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "json", "parquet"]),
    help="By default the ending of --out, or else csv.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write to this file, not to standard output.",
)
@click.option("--mask", is_flag=True, help="Hide the names of hosts and people.")
def export_command(campaign: Path, kind: str | None, out: Path | None, mask: bool) -> None:
    """Write a campaign as a tidy table: a row for each measurement.

    \b
    Examples:
      shakedown export networks > networks.csv
      shakedown export networks --format parquet --out networks.parquet --mask
    """
    from shakedown.core import left_out, records
    from shakedown.core.campaign import Campaign
    from shakedown.transfer import exporting, masking

    ending = out.suffix[1:].lower() if out else ""
    kind = kind or (ending if ending in exporting.WRITERS else "csv")
    if kind == "parquet" and out is None:
        raise InputError("--format parquet: is not text; name a file for it with --out")
    if out and not out.parent.is_dir():
        raise InputError(f"--out {out}: there is no directory {out.parent}; make it first")
    opened = Campaign(campaign)
    for caution in left_out.of_records(opened):
        terminal.warn(caution)
    table = exporting.rows(opened)
    if mask:
        table = masking.mask(table, aliases=masking.aliases_for([opened]))
    data = exporting.WRITERS[kind](table)
    if out is None:
        terminal.write_data(data.decode())
    else:
        records.save(out, data)
