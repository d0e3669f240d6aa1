summary: As default, with memory from the NUMA domain that touches it
memory: local
