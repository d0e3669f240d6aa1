summary: InfiniBand, reliable connections, on one port
transport: rc
kind: infiniband
