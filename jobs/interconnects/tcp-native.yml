summary: TCP over the fastest Ethernet interface, by the MPI's own transport and not UCX
transport: tcp
via: native
