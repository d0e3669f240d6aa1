name: lattice
summary: Conjugate gradients for SU(3) improved staggered quarks on a 4-D lattice, with overlapped halos
kind: proxy
stands_for: [MILC]
command: lattice --size {size} --scaling {scaling} --solves {solves} --mass {mass}
parameters: {size: 8x8x8x8, scaling: weak, solves: 1, mass: 0.05}
scaling: weak
threads: true
sizes:
  # 2.7 kB a site. While it smears the links, a rank needs 1.5 kB more for each site of its block widened
  # by five along every cut axis.
  smoke: {seconds: 1, memory_mb_per_rank: 100}
  quick: {seconds: 4, memory_mb_per_rank: 100, parameters: {solves: 50}}
  study:
    seconds: 300
    memory_mb: 5200
    memory_mb_per_rank: 200
    parameters: {size: 32x32x32x36, scaling: strong, solves: 10}
parser: shakedown
metrics:
  flop_rate_per_rank: {unit: MFLOP/s, better: higher}
  time: {unit: s, better: lower}
