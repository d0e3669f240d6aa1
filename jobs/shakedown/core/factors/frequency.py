"""The factor `cpu_frequency`: the clock that Slurm sets for the ranks' CPUs. The claim `tuning` proves it."""

from __future__ import annotations

import re

from shakedown.core import formatting
from shakedown.core.configuration import Configuration
from shakedown.core.factors.base import Factor, StudyError
from shakedown.core.levels import Unavailable, tuning
from shakedown.core.model.plan import Plan
from shakedown.core.units import in_base

DEFAULT = "default"
_MOST_LEVELS = 5  # Of `all`.
_USUAL_KHZ = (2_500_000, 2_000_000, 1_500_000)  # Where the nodes list none.


def _name(kilohertz: int) -> str:
    return re.sub(r"0{1,5}$", "", f"{kilohertz / 1e6:.6f}") + " GHz"


class FrequencyFactor(Factor):
    name = "cpu_frequency"

    def parse_level(self, text: str, plan: Plan) -> list[str]:
        word = "".join(text.lower().split())
        if word == "all":
            listed = sorted(plan["site"]["node"]["frequencies_khz"] or _USUAL_KHZ, reverse=True)
            steps = (place * (len(listed) - 1) // (_MOST_LEVELS - 1) for place in range(_MOST_LEVELS))
            return [_name(listed[step]) for step in dict.fromkeys(steps)]
        if word.isalpha():
            return [word]
        found = re.fullmatch(r"(\d{1,9}(?:\.\d{1,9})?)([gmk])hz", word)
        kilohertz = round(float(found[1]) * in_base(f"{found[2].upper()}Hz")[1] / 1e3) if found else 0
        if not 1e5 <= kilohertz <= 1e7:
            raise StudyError(
                f"'{text}' is no CPU frequency; write it like 2.0 GHz, or give a governor or {DEFAULT}"
            )
        return [_name(kilohertz)]

    def apply(self, config: Configuration) -> None:
        request = config.levels.get(self.name, DEFAULT)
        if request == DEFAULT:
            return
        if config.tuning["cpu_frequency"]:
            raise Unavailable("its tuning sets the frequency too")
        if not request.isalpha():
            kilohertz, listed = round(float(request.split()[0]) * 1e6), config.site["node"]["frequencies_khz"]
            if listed and kilohertz not in listed:
                raise Unavailable(f"the nodes offer {formatting.series(map(_name, listed), 20)}")
            request = str(kilohertz)
        config.tuning = {**config.tuning, "cpu_frequency": request}
        config.step_options += tuning.step_options(config.tuning, config.site)
