name: ior
summary: The site's IOR, with a file for each rank, which a rank of another node reads and verifies
kind: micro
runs_in: host
site_program: ior
command: ior -a {api} -w -r -R -e -C -F -G 27 -t {transfer} -b {bytes} -o {directory}/ior
parameters: {api: POSIX, mb_per_node: 4096, transfer: 1048576}
computed:
  bytes: max(floor(mb_per_node * 2 ** 20 / ranks_per_node / transfer), 1) * transfer
storage: shared
storage_mb_per_rank: mb_per_node / ranks_per_node
traffic: false
sizes:
  smoke: {seconds: 5, parameters: {mb_per_node: 16}}
  quick: {seconds: 60}
  study: {seconds: 600, parameters: {mb_per_node: 65536}}
parser: ior
metrics:
  write_bandwidth: {unit: MiB/s, better: higher}
  read_bandwidth: {unit: MiB/s, better: higher}
primary: [write_bandwidth, read_bandwidth]
