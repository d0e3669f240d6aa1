"""NWChem: the wall time of the whole input, and the last energy of each level of theory."""

from __future__ import annotations

from shakedown.core.parsers.reading import Program, RunBuilder, count, every, first, last, line_with, number

_ENERGIES = {
    "scf": r"Total SCF energy *=",
    "dft": r"Total DFT energy *=",
    "mp2": r"Total MP2 energy:?",
    "ccsd": r"(?:CCSD total energy / hartree *=|Total CCSD energy:)",
    "ccsd_t": r"(?:CCSD\(T\) total energy / hartree *=|Total CCSD\(T\) energy:)",
    "pspw": r"Total PSPW energy *:",
}


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("nwchem", "ok", version=first(r"Package \(NWChem\) (\S+)", text) or "")
    result.ranks = count("^ *nproc *= *", text)
    wall = last(r"^ *Total times +cpu: *\S+ +wall: *(\S+)s$", text)
    fault = line_with("(?i)failed to converge|maximum iterations exceeded", text)
    if fault and wall is not None:
        # NWChem aborts here unless its input says to go on, as benchmarks of a few iterations do.
        result.flags["unconverged"] = (
            "NWChem did not converge and was told to go on, so its energy is not final."
        )
    elif fault:
        result.judge(False, fault)
    elif wall is None and (
        error := line_with("There is an error in the input file|see the NWChem manual", text)
    ):
        cause = last(r"^ *-{60,}\n *(\w.* -?\d+)\n *-{60,}", text)
        result.fail("NWChem stopped with an error: " + " ".join((cause or error).split()))
    elif wall is None:
        result.stop_short(text, "its total times")
    result.need("time", wall, "s", "lower")
    theories = []
    for theory, pattern in _ENERGIES.items():
        if energy := last(rf"^ *{pattern} *(\S+)\n", text):
            theories.append(theory)
            if number(energy) is None:
                result.judge(False, f"the {theory} energy is {energy}")
            result.add(f"{theory}_energy", energy, "hartree", None)
    tasks = every(r"^ *Task +times +cpu: *\S+ +wall: *(\S+)s$", text)
    for index, seconds in enumerate(tasks if len(tasks) > 1 else [], 1):
        result.phase(f"task_{index}", seconds)
    result.describe(
        theory="+".join(theories),
        tasks=str(len(tasks)) if tasks else None,
        atoms=first(r"^ *(?:No\. of atoms *:|atoms *=) *(\d+)", text),
        basis_functions=first(r"^ *(?:AO basis - number of functions:|functions *=) *(\d+)", text),
    )
    return [result]


PROGRAM = Program(read, opens=(r"Northwest Computational Chemistry Package \(NWChem\)",))
