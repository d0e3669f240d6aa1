"""The profiled run that represents each configuration, and the totals that are kept from its MPI profile."""

from dataclasses import dataclass

from shakedown import profiles
from shakedown.core import results
from shakedown.core.profile import Profile, measurements
from shakedown.core.schema import Run
from shakedown.profiles import stored
from shakedown.profiles.calls import FunctionTotal
from shakedown.profiles.traffic import Locality
from shakedown.report.dataset import Dataset, Setting, grouped, with_factors
from shakedown.report.elements import CsvRow


@dataclass(frozen=True)
class ProfiledRun:
    campaign: str
    setting: Setting
    run: Run

    def csv_row(self, **own: str | float | None) -> CsvRow:
        return with_factors({"workload": self.run["workload"], "run": self.run["run"], **own}, self.setting)


@dataclass(frozen=True)
class ProfileTotals:
    profiled: ProfiledRun
    ranks: int
    nodes: int
    mpi_seconds: float  # The mean over ranks.
    compute_seconds: float
    mpi_share: float
    load_imbalance: float
    functions: list[FunctionTotal]
    locality: Locality

    @property
    def sent(self) -> int:
        return (
            self.locality.to_self.bytes + self.locality.within_nodes.bytes + self.locality.between_nodes.bytes
        )


def _share(run: Run) -> float:
    return results.base_value(run, "mpi_share") or 0


def choose(dataset: Dataset) -> list[ProfiledRun]:
    """Of each configuration's profiled runs that are ok, the median one by its share of time in MPI."""
    every = [
        ProfiledRun(name, dataset.setting(name, run["factors"]), run)
        for name, run in dataset.runs()
        if run["status"] == "ok" and "profile" in run
    ]
    chosen = [
        sorted(group, key=lambda choice: _share(choice.run))[(len(group) - 1) // 2]
        for group in grouped(every, lambda choice: (choice.run["workload"], choice.setting)).values()
    ]
    return sorted(chosen, key=lambda choice: dataset.order(choice.run["workload"], choice.setting))


def read(dataset: Dataset, choice: ProfiledRun) -> Profile | None:
    return stored.read(dataset.campaigns[choice.campaign], choice.run)


def totals(choice: ProfiledRun, profile: Profile) -> ProfileTotals:
    times, metrics = (
        profiles.time_by_rank(profile),
        {each["metric"]: each["value"] for each in measurements(profile)},
    )
    return ProfileTotals(
        choice,
        len(times),
        len({each.host for each in times}),
        sum(each.mpi_seconds for each in times) / len(times),
        sum(each.compute_seconds for each in times) / len(times),
        metrics["mpi_share"],
        metrics["load_imbalance"],
        profiles.by_function(profile),
        profiles.locality(profile),
    )
