summary: InfiniBand, dynamic connections, on one port
transport: dc
kind: infiniband
