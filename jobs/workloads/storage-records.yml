name: storage-records
summary: Small unaligned records of all ranks, which alternate in one file
kind: micro
command: >-
  storage --mode records --api {api} --bytes {bytes} --transfer {transfer} --seconds {seconds}
  --direct {direct} --sync {sync} --evict {evict}
parameters:
  api: collective # posix, mpiio or collective
  mb_per_node: 4096 # The most that is written.
  transfer: 47008 # The bytes of each call.
  seconds: 10 # The limit of the writing, and of the reading.
  direct: false
  sync: true
  evict: true
computed:
  bytes: max(floor(mb_per_node * 2 ** 20 / ranks_per_node / transfer), 1) * transfer
storage: shared
storage_mb_per_rank: mb_per_node / ranks_per_node
memory_mb_per_rank: 50 + 2 * transfer / 2 ** 20
traffic: false
sizes:
  smoke: {seconds: 3, parameters: {mb_per_node: 16, seconds: 1}}
  quick: {seconds: 30}
  study: {seconds: 180, parameters: {mb_per_node: 65536, seconds: 60}}
parser: shakedown
metrics:
  write_bandwidth: {unit: MB/s, better: higher}
  read_bandwidth: {unit: MB/s, better: higher}
primary: [write_bandwidth, read_bandwidth]
