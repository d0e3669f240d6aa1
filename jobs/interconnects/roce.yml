summary: RDMA over Ethernet, with the GID that worked in the trial run
transport: rc
kind: roce
