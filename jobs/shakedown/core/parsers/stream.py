"""McCalpin's STREAM, in C, Fortran or MPI."""

from __future__ import annotations

from shakedown.core.parsers.reading import Program, RunBuilder, count, every, first, line_with

_HEADER = r"Function +(?:Best +)?Rate +\(?([MG]i?B/s)"


def read(text: str) -> list[RunBuilder]:
    result = RunBuilder("stream-reference", "ok", version=first(r"Revision: *([\d.]+)", text) or "")
    result.ranks = count("distributed across +", text, " MPI ranks")
    result.threads = count(r"Number of Threads counted[^=\n]{0,20}= *", text) or count(
        r"Number of Threads[^=\n]{0,40}= *", text
    )
    result.describe(
        elements=first(r"Array size *= *(\d+)", text),
        element_bytes=first(r"This system uses (\d+) bytes", text),
    )
    if failure := line_with("Failed Validation", text):
        result.judge(False, failure)
    elif success := line_with("Solution Validates", text):
        result.judge(True, success)
    else:
        result.stop_short(text, "its validation")
    unit = first(_HEADER, text)
    for kernel in ("Triad", "Copy", "Scale", "Add"):
        rates = every(rf"^ *{kernel}: *(\S+) +\S+ +\S", text) if unit else []
        if len(rates) > 1:
            result.fail("the rows of several copies are mixed; run one at a time, or use `srun --label`")
        else:
            result.need(kernel.lower(), rates[0] if rates else None, unit or "", "higher")
    return [result]


PROGRAM = Program(
    read,
    opens=(
        r"STREAM [Vv]ersion \$?Revision",
        r"This system uses \d+ bytes per",
        r"Array size *= *\d+.{0,20}\s{0,9}Offset",
        r"Function +(?:Best +)?Rate +\(?[MG]i?B/s",
    ),
)
