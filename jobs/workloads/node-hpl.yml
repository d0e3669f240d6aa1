name: node-hpl
summary: HPC Challenge's HPL on every node alone, to find a slow or faulty node
kind: micro
bundle: hpcc
site_program: hpcc
command: hpcc
alone: true
compares_nodes: true
traffic: false
parameters:
  memory_fraction: 0.2 # Of a node's memory, for the matrix. HPCC's other tests also run, and must pass.
  n: 0 # The matrix's order; 0 takes it from memory_fraction.
inputs:
  hpccinf.txt: {generator: hpcc}
requires:
  the matrix must fit in a node's memory: not n or n == 'auto' or 8 * n ** 2 <= 2 ** 20 * memory_mb
  the matrix may fill at most 0.9 of the memory: n and n != 'auto' or 0 < memory_fraction <= 0.9
sizes:
  smoke: {seconds: 5, memory_mb_per_rank: 100, parameters: {n: 500}}
  quick: {seconds: 120, parameters: {memory_fraction: 0.01}}
  study: {seconds: 1200}
parser: hpcc
output_file: hpccoutf.txt
metrics:
  hpl: {unit: Tflop/s, better: higher}
primary: [hpl]
