summary: RDMA over Ethernet, with the GID of RoCE v2 and IPv4
transport: rc
kind: roce
