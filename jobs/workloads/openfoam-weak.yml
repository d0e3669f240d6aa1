name: openfoam-weak
summary: OpenFOAM's icoFoam on a decaying 3-D flow, with a period of it for each rank
bundle: openfoam
site_program: icoFoam
prepare: openfoam-case {cells} {ranks} {steps} {ranks}
command: openfoam-solver
parameters: {cells: 32, steps: 20, tolerance: 0.01} # `cells` along a period. The tolerance is relative.
computed:
  # The exact flow's mean Courant number, as the last step begins: docs/applications/openfoam.md.
  courant: 3 / 3.14159265 ** 2 * 2.71828183 ** (-0.2 * (steps - 1) / steps)
  courant_tolerance: 0.25 * tolerance
scaling: weak
requires:
  the tolerance holds from 16 cells and 10 steps on: cells >= 16 and steps >= 10
  one node makes the mesh, which must fit in its memory: 1.5e-3 * cells ** 3 * ranks < 0.9 * memory_mb
memory_mb_per_rank: 80 + 1e-3 * cells ** 3
seconds: cells ** 3 * (30e-6 * ranks + 0.25e-6 * cells * steps * ranks ** (1 / 3))
sizes:
  smoke: {seconds: 3, parameters: {cells: 16, steps: 10}}
  quick: {seconds: 5}
  study: {seconds: 20, parameters: {cells: 40, steps: 100}}
parser: openfoam
metrics:
  time: {unit: s, better: lower}
primary: [time]
check: {metric: mean_courant, value: "{courant}", tolerance: "{courant_tolerance}"}
