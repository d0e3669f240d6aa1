"""A 14-line MPI program with a workload file, as a user would add one to the image."""

import json
from collections.abc import Sequence
from pathlib import Path

_PROGRAM = """\
#include <mpi.h>
#include <stdio.h>
static double data[1 << 17];
int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double start = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, data, 1 << 17, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("edition %d took %g s\\n", EDITION, MPI_Wtime() - start);
    return MPI_Finalize();
}
"""


def write(directory: Path, edition: str, packages: Sequence[str] = (), flags: str = "") -> Path:
    """The workload file. Its metric `edition` is that C expression, and so tells which source ran."""
    (directory / "src").mkdir(exist_ok=True)
    (directory / "src/mine.c").write_text(_PROGRAM.replace("EDITION", edition))
    workload = {
        "name": "mine",
        "command": "mine",
        "build": {
            "source": "src",
            "packages": list(packages),
            "commands": [f"$MPICC $ARCH -O2 mine.c -o $PREFIX/bin/mine {flags}"],
        },
        "metrics": {
            "time": {"unit": "s", "better": "lower", "pattern": r"took (\S+)"},
            "edition": {"unit": "1", "better": "higher", "pattern": r"edition (\d+)"},
        },
    }
    (directory / "mine.yml").write_text(json.dumps(workload))
    return directory / "mine.yml"
