name: lattice
summary: Conjugate gradients for SU(3) improved staggered quarks on a 4-D lattice, with overlapped halos
kind: proxy
stands_for: [MILC]
command: lattice --size {size} --scaling {scaling} --solves {solves} --mass {mass}
parameters: {size: 8x8x8x8, scaling: weak, solves: 1, mass: 0.05}
scaling: weak
threads: true
requires:
  the ranks must factor over the lattice's four extents: scaling == 'weak' or can_cut(ranks, 1, box(size, 4))
# 2.7 kB per site. While it smears the links, a rank needs 1.5 kB more for each site of its block widened by five
# along every cut axis.
memory_mb_per_rank: >-
  45 + 2.9e-3 * volume(size, 4) / (ranks if scaling == 'strong' else 1)
  + 1.5e-3 * ((volume(size, 4) / (ranks if scaling == 'strong' else 1)) ** 0.25 + 5) ** 4
# A block of up to 8^4 sites stays in the cache, and the size's own seconds cover it.
seconds: >-
  (40e-6 + 60e-6 * solves) * max(volume(size, 4) / (ranks if scaling == 'strong' else 1) - 8 ** 4, 0)
sizes:
  smoke: {seconds: 1}
  quick: {seconds: 4, parameters: {solves: 50}}
  study: {seconds: 30, parameters: {size: 32x32x32x36, scaling: strong, solves: 10}}
parser: shakedown
metrics:
  flop_rate_per_rank: {unit: MFLOP/s, better: higher}
  time: {unit: s, better: lower}
primary: [time]
