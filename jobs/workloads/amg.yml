name: amg
summary: Conjugate gradients with hypre's algebraic multigrid; its coarse levels send many small messages
stands_for: [Fuego]
bundle: hypre
command: amg --cells {cells} --scaling {scaling} --solves {solves} --aggressive {aggressive}
parameters: {cells: 64x64x64, scaling: weak, solves: 1, aggressive: 1}
scaling: weak
requires:
  each rank needs a block of cells: scaling == 'weak' or can_cut(ranks, 1, box(cells, 3))
  32 bits must number all the rows: volume(cells, 3) * (ranks if scaling == 'weak' else 1) < 2 ** 31
memory_mb_per_rank: 55 + 550e-6 * volume(cells, 3) / (ranks if scaling == 'strong' else 1)
sizes:
  smoke: {seconds: 1, parameters: {cells: 32x32x32}}
  quick: {seconds: 5, parameters: {solves: 3}}
  study: {seconds: 90, parameters: {cells: 100x100x100, solves: 10}}
parser: shakedown
metrics:
  row_rate: {unit: Mrow/s, better: higher}
  time: {unit: s, better: lower}
  setup_time: {unit: s, better: lower}
  solve_time: {unit: s, better: lower}
primary: [time]
