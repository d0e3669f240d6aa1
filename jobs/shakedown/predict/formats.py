"""Predictions and network models, as text and as JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from shakedown.core import formatting, terminal
from shakedown.predict.network import Network
from shakedown.predict.result import Prediction

Models = Sequence[tuple[str, Mapping[str, str], Network | str]]


def _subject(each: Prediction, several: bool) -> str:
    levels = {**({"campaign": each.campaign} if several else {}), **each.factors}
    return formatting.labelled(f"{each.workload} {each.metric}".strip(), levels)


def as_table(predictions: Sequence[Prediction]) -> str:
    several = len({each.campaign for each in predictions}) > 1
    rows = [["workload", "measured", "on", "predicted", "range", "assumes"]]
    numbers: dict[str, int] = {}
    refusals = []
    for each in predictions:
        if found := each.estimate:
            marks = sorted(numbers.setdefault(text, len(numbers) + 1) for text in found.assumptions)
            measured, value, low, high = map(
                formatting.duration, (found.measured, found.value, found.low, found.high)
            )
            row = [measured, each.target, f"~ {value}", f"{low} to {high}", " ".join(map(str, marks))]
            rows.append([_subject(each, several), *row])
        else:
            text = f"No prediction for {_subject(each, several)} on {each.target}: {each.refusal}."
            refusals += terminal.paragraph(text, hanging="  ")
    if not numbers:
        return terminal.page(refusals)
    notes = [
        line for text, n in numbers.items() for line in terminal.paragraph(f"{n}: {text}", hanging="   ")
    ]
    title = "PREDICTIONS, not measurements. A range spans what the assumptions leave open."
    return terminal.page([title, "", *terminal.columns(rows, range(1, 2)), "", *notes, "", *refusals])


def as_json(predictions: Sequence[Prediction]) -> str:
    objects = []
    for each in predictions:
        fields = asdict(each)
        found = fields.pop("estimate") or {}
        times = {name: found.get(name) for name in ("measured", "low", "high")}
        said = found.get("assumptions", [])
        objects.append(
            {"prediction": True, **fields, "predicted": found.get("value"), **times, "assumptions": said}
        )
    return json.dumps(objects, indent=1, allow_nan=False)


def _rate(bytes_per_second: float) -> str:
    return f"{formatting.number(bytes_per_second / 1e6, 3)} MB/s"


def _model(network: Network) -> Iterator[str]:
    overhead, gap = (
        f"not measured (run {needed})" if value is None else formatting.duration(value)
        for value, needed in ((network.overhead, "overlap"), (network.gap, "bandwidth"))
    )
    yield f"  latency {formatting.duration(network.latency)}, bandwidth {_rate(network.bandwidth)}"
    yield f"  overhead {overhead}, gap {gap}"
    rows = [["from", "latency", "bandwidth", ""]]
    for each in network.ranges:
        rate = _rate(1 / each.seconds_per_byte) if each.seconds_per_byte > 0 else "-"
        step = "taken as rendezvous" if each.first_bytes == network.rendezvous_bytes else ""
        rows.append([formatting.size(each.first_bytes), formatting.duration(each.latency), rate, step])
    yield from terminal.columns(rows, range(3), "  ")
    largest, runs = formatting.size(network.largest_bytes or 0), formatting.count(network.runs, "run")
    yield f"  fitted to {runs} up to {largest}, which it misses by {formatting.percent(100 * network.misfit)} (RMS)"


def models_as_table(models: Models) -> str:
    lines = []
    for campaign, factors, model in models:
        lines.append(f"{campaign}: {formatting.levels(factors)}" if factors else campaign)
        lines += terminal.paragraph(f"No model: {model}.", "  ") if isinstance(model, str) else _model(model)
        lines.append("")
    return terminal.page(lines)


def models_as_json(models: Models) -> str:
    objects = [
        {
            "campaign": campaign,
            "factors": factors,
            **({"refusal": model} if isinstance(model, str) else asdict(model)),
        }
        for campaign, factors, model in models
    ]
    return json.dumps(objects, indent=1, allow_nan=False)
