"""The output file of SNAP, the discrete-ordinates proxy."""

from __future__ import annotations

from shakedown.core.parsers.reading import Program, RunBuilder, count, first, grid, line_with

_PROBLEM = ("nang", "ng", "nmom", "nsteps", "timedep", "ichunk", "epsi", "iitm", "oitm", "mat_opt", "src_opt")
_PHASES = {
    "parameter_setup": "Parameter Setup",
    "outer_source": "Outer Source",
    "inner_source": "Inner Source",
    "sweeps": "Transport Sweeps",
    "inner_other": "Inner Misc Ops",
    "other": "Solution Misc Ops",
}


def read(text: str) -> list[RunBuilder]:
    if "Success! Done in a SNAP" in text and "Input Echo" not in text:
        return []  # What it prints to the screen has the banner and none of the metrics.

    def setting(name: str) -> str | None:
        return first(rf"^ *{name}= *(\S+)\n", text)

    def timer(name: str) -> str | None:
        return first(rf"^ *{name} +(\S+E[-+]\d\d+|NaN|Infinity|\*+)$", text.partition("Timing Summary")[2])

    result = RunBuilder("snap", "ok", version=first(r"Version Number\.+ +(\S+)", text) or "")
    result.ranks = (count("^ *npey= *", text) or 0) * (count("^ *npez= *", text) or 0) or None
    result.threads = count("^ *nthreads= *", text)
    result.describe(grid=grid(setting("nx"), setting("ny"), setting("nz")))
    result.describe(**{name: setting(name) for name in _PROBLEM})
    grind = timer(r"Grind Time \(nanoseconds\)")
    if error := line_with(r"\*\*\*ERROR", text):
        result.fail(error)
    elif line_with("(?i)unconverged|Dfmxo= *NaN", text):
        result.judge(False, "its outer iterations did not converge")
    elif grind is None:
        result.stop_short(text, "its grind time")
    elif "No. Outers" in text:
        result.judge(True, "its outer iterations converged")
    result.need("time", timer("Solve"), "s", "lower")
    result.need("grind_time", grind, "ns", "lower")
    result.add("program_time", timer("Total Execution time"), "s", "lower")
    for phase, name in _PHASES.items():
        result.phase(phase, timer(name))
    return [result]


PROGRAM = Program(read, opens=(r"SNAP: SN \(Discrete Ordinates\)", r"(?:keyword )?Input Echo - Values from"))
