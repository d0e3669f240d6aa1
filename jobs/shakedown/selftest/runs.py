"""A capture's runs, judged afresh by this release's proofs."""

from dataclasses import dataclass
from functools import cached_property

from shakedown.core import factors
from shakedown.core.configuration import Configuration
from shakedown.core.model.evidence import Observed
from shakedown.core.model.selftest import Capture, Case, Outcome
from shakedown.core.schema import Claim


@dataclass(frozen=True)
class TriedRun:
    case: Case
    config: Configuration
    outcome: Outcome

    @property
    def ran(self) -> bool:
        """Did it come to its end, whatever the proofs then said?"""
        return self.outcome["status"] in ("ok", "invalid") and bool(self.outcome["nodes"])

    def judged_as(self, label: Configuration) -> dict[str, Claim]:
        return {claim["claim"]: claim for claim in factors.prove(label, Observed(self.outcome["nodes"]))}

    @cached_property
    def claims(self) -> dict[str, Claim]:
        return self.judged_as(self.config) if self.outcome["nodes"] else {}

    def proves(self, claim: str) -> bool:
        return self.ran and claim in self.claims and self.claims[claim]["verdict"] == "proved"


def tried(capture: Capture) -> list[TriedRun]:
    return [
        TriedRun(case, factors.configure(capture["plan"], case["workload"], case["factors"]), outcome)
        for case, outcome in zip(capture["cases"], capture["outcomes"], strict=False)
    ]
