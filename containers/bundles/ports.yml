---
summary: perftest and iperf3, which test each port without MPI
openmpi: &either
  packages: [perftest, ibverbs-providers, iperf3]
  programs:
    - /usr/bin/ib_write_bw
    - /usr/bin/ib_write_lat
    - /usr/bin/ib_read_bw
    - /usr/bin/ib_read_lat
    - /usr/bin/ib_send_bw
    - /usr/bin/ib_send_lat
    - /usr/bin/iperf3
mpich: *either
