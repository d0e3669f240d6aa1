name: port-rdma
summary: RDMA writes by perftest's ib_write_bw on each InfiniBand or RoCE port of each node, without MPI
kind: micro
bundle: ports
ports: rdma
server: >-
  ib_write_bw --ib-dev={device} --ib-port={device_port} --port={tcp_port} --size={bytes} --duration={seconds}
  --gid-index={gid_index} --CPU-freq --report_gbits
command: >-
  ib_write_bw --ib-dev={device} --ib-port={device_port} --port={tcp_port} --size={bytes} --duration={seconds}
  --gid-index={gid_index} --CPU-freq --report_gbits {server}
# Each node meets `rounds` others, in both directions.
parameters: {seconds: 1, bytes: 65536, rounds: 3}
sizes:
  smoke: {seconds: 2, parameters: {bytes: 4096}}
  quick: {seconds: 2}
  study: {seconds: 3, parameters: {seconds: 2}}
parser: perftest
metrics:
  rdma_bandwidth: {unit: Gb/s, better: higher, from: bandwidth_large}
primary: [rdma_bandwidth]
