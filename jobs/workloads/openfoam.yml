name: openfoam
summary: OpenFOAM's icoFoam on a decaying 3-D flow; a sparse pressure solve in each step
bundle: openfoam
site_program: icoFoam
prepare: openfoam-case {cells} 1 {steps} {ranks}
command: openfoam-solver
parameters: {cells: 64, steps: 20, tolerance: 0.01} # `cells` along a period. The tolerance is relative.
computed:
  # The exact flow's mean Courant number, as the last step begins: docs/applications/openfoam.md.
  courant: 3 / 3.14159265 ** 2 * 2.71828183 ** (-0.2 * (steps - 1) / steps)
  courant_tolerance: 0.25 * tolerance
scaling: strong
requires:
  the tolerance holds from 16 cells and 10 steps on: cells >= 16 and steps >= 10
  each rank needs a block 4 cells thick: 4 * ranks ** (1 / 3) * elongation(ranks, 3) ** (2 / 3) <= cells
  one node makes the mesh, which must fit in its memory: 1.5e-3 * cells ** 3 < 0.9 * memory_mb
memory_mb_per_rank: 80 + 1e-3 * cells ** 3 / ranks
seconds: cells ** 3 * (30e-6 + 0.25e-6 * cells * steps / ranks)
sizes:
  smoke: {seconds: 3, parameters: {cells: 16, steps: 10}}
  quick: {seconds: 5}
  study: {seconds: 20, parameters: {cells: 160, steps: 50}}
parser: openfoam
metrics:
  time: {unit: s, better: lower}
primary: [time]
check: {metric: mean_courant, value: "{courant}", tolerance: "{courant_tolerance}"}
