summary: InfiniBand, reliable connections, on two ports
transport: rc
kind: infiniband
rails: 2
