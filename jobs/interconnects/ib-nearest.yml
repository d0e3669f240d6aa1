summary: InfiniBand, reliable connections, with each rank on the port nearest to its cores
transport: rc
kind: infiniband
nearest: true
