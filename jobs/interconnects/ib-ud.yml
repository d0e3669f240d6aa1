summary: InfiniBand, unreliable datagrams, on one port
transport: ud
kind: infiniband
