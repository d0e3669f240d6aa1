"""What a reader must know before trusting the findings."""

from collections.abc import Iterator

from shakedown.core import formatting
from shakedown.core.results import unknown_claims
from shakedown.findings.caveats import is_expected, of_results
from shakedown.findings.subject import Subject
from shakedown.report.comparisons import Comparisons
from shakedown.report.dataset import Dataset, grouped
from shakedown.report.sections import accounting
from shakedown.report.sections.findings import emphasized


def _of_runs(dataset: Dataset) -> Iterator[tuple[str, str]]:
    runs = [run for _, run in dataset.runs() if run["status"] == "ok"]
    total = formatting.count(len(runs), "counted run")
    flags = grouped((flag for run in runs for flag in run.get("flags", {}).items()), lambda flag: flag[0])
    if flags.pop("lab", None) or any(
        each.header.get("system", {}).get("lab") for each in dataset.campaigns.values()
    ):
        yield (
            "Measured in the lab.",
            "Its nodes share one machine, so these results say nothing about real hardware.",
        )
    for name, found in list(flags.items())[:4]:
        example = "For example: " if len(set(found)) > 1 else ""
        yield f"Flagged {name}: {len(found):,} of {total}.", example + found[0][1]
    if len(flags) > 4:
        yield "More flags were raised:", formatting.series(list(flags)[4:]) + "."
    unknown = [unknown_claims(run) for run in runs]
    if doubtful := sum(map(bool, unknown)):
        claims = formatting.series(dict.fromkeys(claim for found in unknown for claim in found))
        yield (
            f"Not fully proved: {doubtful:,} of {total}.",
            f"The evidence could neither prove nor refute: {claims}.",
        )
    if bare := sum(not run.get("proof") for run in runs):
        yield (
            f"No proof: {bare:,} of {total}.",
            "As with any imported result, their labels are taken on trust.",
        )


def _of_comparisons(compared: Comparisons) -> Iterator[tuple[str, str]]:
    timed = compared.timed
    total = formatting.count(len(timed), "comparison")
    if single := sum(each.low is None for each in timed):
        yield (
            f"No interval: {single:,} of {total}.",
            "With only one run of a level, a difference can't be told from noise.",
        )
    if unpaired := sum(not each.paired and each.low is not None for each in timed):
        yield (
            f"Unpaired: {unpaired:,} of {total}.",
            "The two levels shared no blocks, so nodes and time of day may differ too.",
        )
    differing = [[found for found in each.differences if not is_expected(found.what, each)] for each in timed]
    if count := sum(map(bool, differing)):
        kinds = grouped((found for each in differing for found in each), lambda found: found.what)
        named = [
            what
            if what == "hosts" or len(set(group)) > 1
            else f"{what} ({group[0].baseline} against {group[0].level})"
            for what, group in kinds.items()
        ]
        yield (
            f"Something else differs in {count:,} of {total},",
            f"and may be the real cause: {formatting.series(named, 5)}.",
        )
    if lacking := sum(each.ratio is None for each in compared.all):
        yield (
            f"{formatting.count(lacking, 'comparison')} could not be made.",
            "The section on comparisons says why.",
        )


def sentences(
    dataset: Dataset, compared: Comparisons, omissions: list[accounting.Omission], asked: Subject
) -> Iterator[tuple[str, str]]:
    yield from _of_runs(dataset)
    yield from map(emphasized, of_results(asked))
    yield from _of_comparisons(compared)
    if dataset.only_profiled:
        names = formatting.series(sorted(dataset.only_profiled))
        yield f"{names} ran only under the MPI profiler.", "The times include its cost."
    ran = {run["workload"] for _, run in dataset.runs()}
    if proxies := [
        name for name, entry in dataset.catalog.items() if entry.get("kind") == "proxy" and name in ran
    ]:
        verb = formatting.plural(len(proxies), "is a proxy.", "are proxies.")
        yield (
            f"{formatting.series(proxies, 6)} {verb}",
            "A proxy imitates a code, and its results are not that code's.",
        )
    if omissions:
        yield "Left out:", f"{accounting.tally(omissions)}."
    notes = dict.fromkeys(
        note for each in dataset.campaigns.values() for note in each.header.get("notes", [])
    )
    yield from (("Note:", note) for note in notes)
    for campaign in dataset.campaigns.values():
        for note in campaign.amendments.notes:
            yield f"Note on {note.run or campaign.header['name']}, {formatting.day(note.time)}:", note.text
