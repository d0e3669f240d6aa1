"""The lab's nodes as virtual machines, for what needs a kernel of its own: RDMA, SMT, NUMA, cgroups, systemd."""
