name: amg
summary: Conjugate gradients with hypre's algebraic multigrid; its coarse levels send many small messages
stands_for: [Fuego]
bundle: hypre
command: amg --cells {cells} --scaling {scaling} --solves {solves} --aggressive {aggressive}
parameters: {cells: 64x64x64, scaling: weak, solves: 1, aggressive: 1}
scaling: weak
sizes:
  # Under strong scaling the ranks share the memory. The most ranks are those whose rows 32 bits can number.
  smoke: {seconds: 1, memory_mb_per_rank: 60, ranks: {max: 65535}, parameters: {cells: 32x32x32}}
  quick: {seconds: 5, memory_mb_per_rank: 200, ranks: {max: 8191}, parameters: {solves: 3}}
  study: {seconds: 90, memory_mb_per_rank: 600, ranks: {max: 2147}, parameters: {cells: 100x100x100, solves: 10}}
parser: shakedown
metrics:
  row_rate: {unit: Mrow/s, better: higher}
  time: {unit: s, better: lower}
  setup_time: {unit: s, better: lower}
  solve_time: {unit: s, better: lower}
