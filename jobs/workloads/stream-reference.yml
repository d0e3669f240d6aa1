name: stream-reference
summary: The site's build of McCalpin's STREAM, on every core of one node
kind: micro
runs_in: host
command: ["{program}"]
parameters: {program: stream_c.exe}
nodes: {counts: [1]}
ranks: {per_node: 1}
threads: fill
mpi: false
traffic: false
sizes: # The arrays' size is fixed when STREAM is compiled.
  quick: {seconds: 60}
  study: {seconds: 60}
parser: stream
metrics:
  triad: {unit: MB/s, better: higher}
primary: [triad]
