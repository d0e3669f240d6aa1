name: sweep
summary: Discrete-ordinates transport by pipelined wavefront sweeps; bound by small blocking messages
kind: proxy
stands_for: [SNAP, PARTISN]
command: >-
  sweep --cells {cells} --scaling {scaling} --angles {angles} --groups {groups} --nmom {nmom}
  --fixup {fixup} --chunk {chunk} --steps {steps} --solves {solves}
parameters:
  cells: 8x8x8
  scaling: weak
  angles: 32
  groups: 16
  nmom: 4
  fixup: "true"
  chunk: 2
  steps: 2
  solves: 1
scaling: weak
threads: true
sizes:
  # cells x groups x (64 x angles + 400) bytes. Under strong scaling the ranks share that.
  smoke: {seconds: 2, memory_mb_per_rank: 80, parameters: {cells: 8x16x16, groups: 8}}
  quick: {seconds: 6, memory_mb_per_rank: 280, parameters: {cells: 16x16x16, angles: 48, chunk: 4}}
  # 512 cells a rank, and messages of 4,096 bytes.
  study: {seconds: 60, memory_mb_per_rank: 60, parameters: {solves: 30}}
parser: shakedown
metrics:
  grind_time: {unit: ns, better: lower}
  time: {unit: s, better: lower}
