name: imb-allreduce
summary: The site's Intel MPI Benchmarks Allreduce, on all ranks
kind: micro
runs_in: host
command: ["{program}", -npmin, "{ranks}", Allreduce]
parameters: {program: IMB-MPI1}
ranks: {min: 2}
sizes:
  quick: {seconds: 120, memory_mb_per_rank: 100}
  study: {seconds: 120, memory_mb_per_rank: 100}
parser: imb
metrics:
  latency_8b: {from: latency, at: {bytes: 8}, unit: us, better: lower}
  latency_1mib: {from: latency, at: {bytes: 1048576}, unit: us, better: lower}
primary: [latency_8b, latency_1mib]
