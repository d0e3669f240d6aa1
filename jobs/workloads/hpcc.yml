name: hpcc
summary: HPC Challenge, which runs HPL, PTRANS, STREAM, RandomAccess, FFT and ring tests, and checks each
kind: micro
bundle: hpcc
command: hpcc
scaling: weak
parameters:
  memory_fraction: 0.5 # Of the nodes' memory, for HPL's matrix. The other tests size themselves from it.
  n: 0 # The matrix's order; 0 takes it from memory_fraction.
inputs:
  hpccinf.txt: {generator: hpcc}
sizes:
  smoke: {seconds: 5, memory_mb_per_rank: 100, memory_mb: 10, parameters: {n: 512}}
  quick: {seconds: 15, memory_mb_per_rank: 100, memory_mb: 80, parameters: {n: 2000}}
  study: {seconds: 7200}
parser: hpcc
output_file: hpccoutf.txt
metrics:
  hpl: {unit: Tflop/s, better: higher}
  ptrans: {unit: GB/s, better: higher}
  stream_triad: {unit: GB/s, better: higher}
  random_access: {unit: GUP/s, better: higher}
  fft: {unit: Gflop/s, better: higher}
