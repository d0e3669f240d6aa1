name: port-tcp
summary: One TCP stream by iperf3 on each port of each node, without MPI
kind: micro
bundle: ports
ports: tcp
server: iperf3 --server --one-off --bind {address} --port {tcp_port}
command: iperf3 --client {server} --bind {address} --port {tcp_port} --time {seconds} --format m --connect-timeout 5000
# Each node meets `rounds` others, in both directions.
parameters: {seconds: 1, rounds: 3}
sizes:
  smoke: {seconds: 1.5}
  quick: {seconds: 1.5}
  study: {seconds: 2.5, parameters: {seconds: 2}}
metrics:
  tcp_bandwidth: {unit: Mbit/s, better: higher, pattern: '([\d.]+) Mbits/sec +receiver'}
primary: [tcp_bandwidth]
