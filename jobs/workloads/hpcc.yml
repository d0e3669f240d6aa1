name: hpcc
summary: HPC Challenge, which runs HPL, PTRANS, STREAM, RandomAccess, FFT and ring tests, and checks each
kind: micro
bundle: hpcc
site_program: hpcc
command: hpcc
parameters:
  memory_fraction: 0.5 # Of the nodes' memory, for HPL's matrix. The other tests size themselves from it.
  n: 0 # The matrix's order; 0 takes it from memory_fraction.
inputs:
  hpccinf.txt: {generator: hpcc}
requires:
  the matrix must fit in memory: not n or n == 'auto' or 8 * n ** 2 <= 2 ** 20 * memory_mb * nodes
  the matrix may fill at most 0.9 of the memory: n and n != 'auto' or 0 < memory_fraction <= 0.9
sizes:
  # Over TCP, RandomAccess takes most of the time. Its table is the largest power of two within n squared.
  smoke: {seconds: 5, memory_mb_per_rank: 100, parameters: {n: 250}}
  quick: {seconds: 20, memory_mb_per_rank: 100, parameters: {n: 1000}}
  study: {seconds: 7200}
parser: hpcc
output_file: hpccoutf.txt
metrics:
  hpl: {unit: Tflop/s, better: higher}
  ptrans: {unit: GB/s, better: higher}
  stream_triad: {unit: GB/s, better: higher}
  random_access: {unit: GUP/s, better: higher}
  fft: {unit: Gflop/s, better: higher}
primary: [hpl, ptrans, stream_triad, random_access, fft]
