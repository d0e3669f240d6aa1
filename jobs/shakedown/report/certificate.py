"""The report of an acceptance: a page that prints to a document which one could sign."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from shakedown import __version__
from shakedown.core import amendments, formatting, results
from shakedown.core.campaign import CONTRACT, MANIFEST, PLAN, RECORDS, Campaign
from shakedown.core.errors import InputError
from shakedown.core.hostlist import fold
from shakedown.core.integrity import sha256
from shakedown.outliers import formats, heatmap
from shakedown.outliers.findings import Diagnosis
from shakedown.outliers.health_records import describe_events, describe_hardware
from shakedown.outliers.limits import misses
from shakedown.outliers.measurements import NodeMetric
from shakedown.report import page
from shakedown.report.packing import Packs

RECORDS_COMMAND = f"LC_ALL=C sh -c 'sha256sum {RECORDS}/*' | sha256sum"
_COLUMNS = 9  # Of values, in a table that must fit a sheet of paper.
_RULES = {
    "median": "the median of its runs meets it",
    "every": "every one of its runs meets it",
    "best": "any of its runs meets it",
}
_MARKS = {"node": "fail", "switch": "fail", "link": "slow link", "group": "slow group"}


class Cell(NamedTuple):
    text: str
    misses: bool = False


class Column(NamedTuple):
    workload: str
    name: str
    unit: str
    limits: str


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(moment))


def _limits(metric: NodeMetric, diagnosis: Diagnosis) -> str:
    sign = "\N{GREATER-THAN OR EQUAL TO}" if metric.better == "higher" else "\N{LESS-THAN OR EQUAL TO}"
    bounds = (formatting.number(limit.bound_in(metric.unit), 6) for limit in diagnosis.limits.get(metric, ()))
    return ", ".join(f"{sign} {bound}" for bound in dict.fromkeys(bounds))


def _cell(metric: NodeMetric, node: str, diagnosis: Diagnosis) -> Cell:
    if not (own := diagnosis.values[metric].get(node)):
        return Cell(formatting.ABSENT)
    limits = (limit for limit in diagnosis.limits.get(metric, ()) if limit.covers([node]))
    found = (misses(metric, limit, own, len(own), diagnosis.rule) for limit in limits)
    return Cell(formatting.number(median(own)), any(miss and miss.fails for miss in found))


def _column(metric: NodeMetric, diagnosis: Diagnosis) -> Column:
    return Column(
        metric.workload,
        str(metric).removeprefix(f"{metric.workload} "),
        metric.unit,
        _limits(metric, diagnosis),
    )


def _shown(diagnosis: Diagnosis) -> list[NodeMetric]:
    own = (metric for metric in diagnosis.values if not metric.is_best_link or metric in diagnosis.limits)
    return sorted(
        own, key=lambda metric: (metric.workload, formatting.natural(f"{metric.port} {metric.factors}"))
    )


def _node_tables(
    diagnosis: Diagnosis, words: Mapping[str, str]
) -> Iterator[tuple[list[Column], Iterable[object]]]:
    metrics = _shown(diagnosis)
    for start in range(0, len(metrics), _COLUMNS):
        part = metrics[start : start + _COLUMNS]
        rows = [
            (node, word, [_cell(metric, node, diagnosis) for metric in part]) for node, word in words.items()
        ]
        yield [_column(metric, diagnosis) for metric in part], rows


def _summary(diagnosis: Diagnosis) -> Iterator[list[str]]:
    for metric in _shown(diagnosis):
        medians = sorted(map(median, diagnosis.values[metric].values()), reverse=metric.better == "lower")
        figures = map(formatting.number, (medians[0], median(medians), medians[-1]))
        ways = ["peers"] * (str(metric) in diagnosis.losses) + ["limit"] * (metric in diagnosis.limits)
        judged = " and ".join(ways) or "nothing"
        yield [str(metric), metric.unit, judged, _limits(metric, diagnosis), f"{len(medians):,}", *figures]


def _evidence(diagnosis: Diagnosis) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    """Each finding's mark, name and reasons; a reason with all the node's values of its metric."""
    metrics = {(m.workload, m.name, m.factors): own for m, own in diagnosis.values.items()}
    for finding in diagnosis.findings:
        reasons = []
        for reason in finding.reasons:
            facts = reason.facts
            key = facts.get("workload", ""), facts.get("metric", ""), tuple(facts.get("factors", {}).items())
            own = metrics.get(key, {}).get(finding.name, [])
            first = len(own) - min(facts.get("retests", 0), len(own))
            parts = (("Runs", own[:first]), ("Retests", own[first:]))
            told = (
                f"{what}: {'; '.join(map(formatting.number, values))}." for what, values in parts if values
            )
            reasons.append((reason.text, " ".join(told)))
        last = {values: text for text, values in reasons}  # Reasons of one metric share its values.
        reasons = [(text, values if last[values] == text else "") for text, values in reasons]
        name = f"switch {finding.name} ({fold(finding.nodes)})" if finding.kind == "switch" else finding.name
        yield _MARKS.get(finding.kind, finding.kind), name, reasons


def _health(diagnosis: Diagnosis) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each thing that was read, with its values and the nodes that had each."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for node, record in diagnosis.health.items():
        for name, value in (*describe_hardware(record.states[-1]), *describe_events(record)):
            found[name][value or "not told"].append(node)
    every = f"all {len(diagnosis.health):,}"
    for name, values in found.items():
        if name.startswith("clock"):
            worst = max(values, key=lambda text: abs(float(text)))
            yield "clock offset", [(f"within {abs(float(worst)):g} s", every)]
        else:
            ranked = sorted(values.items(), key=lambda pair: -len(pair[1]))
            yield (
                name,
                [(value, every if len(own) == len(diagnosis.health) else fold(own)) for value, own in ranked],
            )


def records_digest(directory: Path) -> str:
    """What RECORDS_COMMAND prints."""
    paths = sorted(path for path in (directory / RECORDS).glob("[!.]*") if path.is_file())
    return hashlib.sha256("".join(f"{sha256(p)}  {RECORDS}/{p.name}\n" for p in paths).encode()).hexdigest()


def _checksums(campaign: Campaign, diagnosis: Diagnosis) -> Iterator[tuple[str, str]]:
    used = {run.get("provenance", {}).get("image") for run in campaign.runs}
    images = campaign.plan()["site"]["images"].values() if (campaign.directory / PLAN).exists() else ()
    yield from (
        (f"image {Path(each['path']).name}", each["sha256"]) for each in images if each["sha256"][:16] in used
    )
    yield f"{RECORDS}/", records_digest(campaign.directory)
    if diagnosis.contract.source:
        yield CONTRACT, hashlib.sha256(diagnosis.contract.source).hexdigest()
    for name in (PLAN, "study.yml", MANIFEST, amendments.FILE):
        if (campaign.directory / name).is_file():
            yield name, sha256(campaign.directory / name)


def _lead(campaign: Campaign, diagnosis: Diagnosis) -> str:
    name = campaign.header.get("system", {}).get("name")
    text = formatting.count(len(diagnosis.nodes) + diagnosis.unnamed, "node") + (
        f" of {name}" if name else ""
    )
    spans = [
        (run["started"], run["started"] + run.get("seconds", 0)) for run in campaign.runs if "started" in run
    ]
    when = f", from {_day(min(spans)[0])} to {_day(max(end for _, end in spans))}" if spans else ""
    return f"{text}, tested in {formatting.count(len(campaign.runs), 'run')}{when}."


def _drain_lines(diagnosis: Diagnosis) -> str:
    try:
        return formats.as_scontrol(diagnosis)
    except InputError:  # An imported table may name nodes as Slurm could not.
        return ""


def render(campaign: Campaign, diagnosis: Diagnosis) -> str:
    header, counts = campaign.header, formats.counts(diagnosis)
    words = {node: word for node, (word, _) in formats.sheet(diagnosis).items()}
    others = [(word, counts[word]) for word in ("suspect", "not judged")]
    again = header["fleet"]["again"] if "fleet" in header else {}
    of_contract = {limit.text for _, limit in diagnosis.contract.stated}
    stated: Sequence[str] = [limit.text for own in diagnosis.limits.values() for limit in own]
    return (
        page.environment(Packs())
        .get_template("certificate.html.j2")
        .render(
            tally=", ".join(
                filter(
                    None,
                    [*(f"{counts[w]:,} {w}" for w in ("pass", "fail", "untested")), formatting.tally(others)],
                )
            ),
            title=diagnosis.contract.terms.title or header["name"],
            lead=_lead(campaign, diagnosis),
            campaign=header["id"],
            cautions=[
                *[results.LAB_CAUTION] * bool(header.get("system", {}).get("lab")),
                *["Some findings have had no retest."] * bool(diagnosis.awaiting),
                *(text.removeprefix(f"{campaign.directory}: ") for text in diagnosis.cautions),
            ],
            findings=list(_evidence(diagnosis)),
            drain=_drain_lines(diagnosis),
            again=[(node, _day(repair["time"]), repair["was"]) for node, repair in again.items()],
            heat_map=heatmap.as_svg(diagnosis, with_notes=False) if diagnosis.nodes else "",
            contract=diagnosis.contract.text,
            limits=[text for text in dict.fromkeys(stated) if text not in of_contract],
            rule=_RULES[diagnosis.rule],
            margin=formatting.share(diagnosis.margin, 6),
            summary=list(_summary(diagnosis)),
            notes=diagnosis.notes,
            health=list(_health(diagnosis)),
            tables=_node_tables(diagnosis, words),
            checksums=list(_checksums(campaign, diagnosis)),
            records_command=RECORDS_COMMAND,
            version=__version__,
            style=page.style("report.css", "certificate.css"),
        )
    )
