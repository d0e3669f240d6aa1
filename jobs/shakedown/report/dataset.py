"""The campaigns and their analysed results, in the form that the report's sections use."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from shakedown import analysis, expected
from shakedown.analysis import derived
from shakedown.analysis.groups import CAMPAIGN
from shakedown.analysis.sources import factor_levels
from shakedown.analysis.table import factor_column
from shakedown.charts.colours import Palette
from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.schema import Better, Run
from shakedown.report.elements import CsvRow

Setting = tuple[tuple[str, str], ...]  # A configuration, as pairs of factor and level.
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def source(run: Mapping[str, object]) -> str:
    """The file that a run was imported from, if it was."""
    imported = run.get("imported")
    return str(imported.get("path", "")) if isinstance(imported, dict) else ""


def without(setting: Setting, *factors: str | None) -> Setting:
    return tuple(pair for pair in setting if pair[0] not in factors)


def varying(settings: Iterable[Setting]) -> list[str]:
    """The factors that tell these settings apart."""
    distinct = [dict(setting) for setting in dict.fromkeys(settings)]
    names = dict.fromkeys(name for setting in distinct for name in setting)
    return [name for name in names if len({setting.get(name) for setting in distinct}) > 1]


@dataclass(frozen=True)
class ResultRow:
    """A row of one of the analysis' data frames.

    The columns that most frames have are properties. A column of one frame only is read as row["name"].
    """

    setting: Setting  # Its factors' levels, and its campaign if there are several.
    row: Mapping[str, Any]

    def __getitem__(self, column: str) -> Any:
        return self.row[column]

    @property
    def workload(self) -> str:
        return str(self.row.get("workload", ""))

    @property
    def metric(self) -> str:
        return str(self.row["metric"])

    @property
    def unit(self) -> str:
        return str(self.row["unit"])

    @property
    def better(self) -> Better | None:
        better: Better | None = self.row["better"]
        return better

    @property
    def value(self) -> float:
        """The median over runs."""
        return float(self.row["value"])

    @property
    def least(self) -> float:
        return float(self.row["min"])

    @property
    def greatest(self) -> float:
        return float(self.row["max"])

    @property
    def at(self) -> dict[str, float | str]:
        return {
            name[3:]: value for name, value in self.row.items() if name[:3] == "at." and value is not None
        }

    def csv_row(self, *columns: str) -> CsvRow:
        """These columns and the row's factors, for a CSV file."""
        own = {name: self.row[name] for name in ("workload", *columns) if name in self.row}
        return with_factors(own, (*self.setting, *((f"at.{name}", value) for name, value in self.at.items())))


def with_factors(own: CsvRow, factors: Iterable[tuple[str, str | float]]) -> CsvRow:
    """Add the factors' columns. A factor that has the name of one of `own` becomes factor.NAME."""
    named = {f"factor.{name}" if name in own else name: level for name, level in factors}
    return {**({"workload": own["workload"]} if "workload" in own else {}), **named, **own}


class Dataset:
    """All the runs of the reported campaigns, with the order, labels and colours that sections share."""

    def __init__(self, campaigns: dict[str, Campaign], expect: Path | None = None) -> None:
        """`expect` is a file of expected values, or a campaign. Without it, each campaign has its site's."""
        self.campaigns = campaigns
        self.expectations = {name: expected.load(expect, campaign) for name, campaign in campaigns.items()}
        self.table = analysis.load(list(campaigns.values()))
        self.levels = factor_levels(campaigns)
        self.columns = {factor: factor_column(factor) for factor in self.levels}
        self._all_runs = self.table
        # Where the profiler was on in all of a workload's runs, they are its results, and mix with no others.
        plain = {run["workload"] for _, run in self.runs() if not run.get("profiled")}
        self.only_profiled = {run["workload"] for _, run in self.runs()} - plain
        self.table = self.table.with_columns(pl.col("profiled") & pl.col("workload").is_in(list(plain)))
        for levels in self.levels.values():
            if all(level.isdecimal() for level in levels):
                levels.sort(key=formatting.natural)
        self.campaign_factor = None
        if len(campaigns) > 1:
            self.campaign_factor = "campaign directory" if CAMPAIGN in self.levels else CAMPAIGN
            self.levels = {self.campaign_factor: list(campaigns), **self.levels}
            self.columns = {self.campaign_factor: CAMPAIGN, **self.columns}
        self._places = {
            (factor, level): (first, second)
            for first, (factor, levels) in enumerate(self.levels.items())
            for second, level in enumerate(levels)
        }
        self.palette = Palette()
        for factor, levels in self.levels.items():
            self.palette.reserve(factor, levels)
        self.catalog = {
            name: entry
            for each in campaigns.values()
            for name, entry in each.header.get("workloads", {}).items()
        }
        met = sorted({run["workload"] for _, run in self.runs()}, key=formatting.natural)
        self.workloads = {name: place for place, name in enumerate(dict.fromkeys([*self.catalog, *met]))}

    def runs(self) -> Iterator[tuple[str, Run]]:
        return ((name, run) for name, campaign in self.campaigns.items() for run in campaign.runs)

    def setting(self, campaign: str, factors: Mapping[str, str]) -> Setting:
        own = {**factors, self.campaign_factor: campaign} if self.campaign_factor and campaign else factors
        return tuple((factor, own[factor]) for factor in dict.fromkeys([*self.levels, *own]) if factor in own)

    def order(self, workload: str, setting: Setting) -> tuple[int, list[tuple[int, int]]]:
        """A sort key: the study's order."""
        return self.workloads.get(workload, 0), [self._places.get(pair, (-1, -1)) for pair in setting]

    @cached_property
    def _varying(self) -> dict[str, list[str]]:
        settings = grouped(self.runs(), lambda pair: pair[1]["workload"])
        return {
            workload: varying(self.setting(name, run["factors"]) for name, run in runs)
            for workload, runs in settings.items()
        }

    def label(self, workload: str, setting: Iterable[tuple[str, str]]) -> str:
        """The setting as text, leaving out the factors that are the same in all the workload's runs."""
        fixed = self.levels.keys() - self._varying.get(workload, self.levels)
        return formatting.levels({factor: level for factor, level in setting if factor not in fixed})

    def title(self, workload: str) -> str:
        return f"{workload} (proxy)" if self.catalog.get(workload, {}).get("kind") == "proxy" else workload

    def is_micro(self, workload: str) -> bool:
        return self.catalog.get(workload, {}).get("kind") == "micro"

    def named(self, by_column: Mapping[str, str]) -> dict[str, str]:
        """Rename the keys from the table's column names to the factors' names."""
        return {factor: by_column[column] for factor, column in self.columns.items() if column in by_column}

    def varies(self, workload: str, factor: str) -> bool:
        return factor in self._varying.get(workload, ())

    def results(self, frame: pl.DataFrame) -> list[ResultRow]:
        columns = [(factor, column) for factor, column in self.columns.items() if column in frame.columns]
        found = [
            ResultRow(
                tuple((factor, row[column]) for factor, column in columns if row[column] is not None), row
            )
            for row in frame.iter_rows(named=True)
        ]
        return sorted(found, key=lambda result: self.order(result.workload, result.setting))

    @cached_property
    def typical(self) -> pl.DataFrame:
        return derived.typical(self.table)

    @cached_property
    def headlines(self) -> list[ResultRow]:
        """The medians of the metrics that have one value per run."""
        return self.results(self.typical.filter(pl.col("at") == ""))

    @cached_property
    def points(self) -> list[ResultRow]:
        """The medians of the points on curves, such as the latency at each message size."""
        return self.results(self.typical.filter(pl.col("at") != ""))

    @cached_property
    def mpi_shares(self) -> list[ResultRow]:
        return self.results(derived.mpi_share(self._all_runs))

    @cached_property
    def main_metric(self) -> dict[str, str]:
        return dict(derived.leading(self.typical).select("workload", "metric").iter_rows())

    def typical_of(self, group: str, names: Iterable[str] | None = None) -> list[ResultRow]:
        """Each configuration's median phase times or counters, as if they were metrics. `group` says which."""
        wanted = self.table.columns if names is None else [f"{group}.{name}" for name in names]
        columns = [name for name in wanted if name.startswith(f"{group}.") and name in self.table.columns]
        if not columns:
            return []
        index = list(
            dict.fromkeys([CAMPAIGN, "run", "workload", "status", "profiled", *self.columns.values()])
        )
        runs = self.table.select(*index, *columns).unique([CAMPAIGN, "run"], maintain_order=True)
        long = runs.unpivot(columns, index=index, variable_name="metric").drop_nulls("value")
        blank = {"unit": pl.lit(""), "better": pl.lit(None, pl.String), "at": pl.lit("")}
        long = long.with_columns(pl.col("metric").str.strip_prefix(f"{group}."), **blank)
        return self.results(derived.typical(long))
