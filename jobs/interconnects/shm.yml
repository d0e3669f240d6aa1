summary: Shared memory within one node
transport: shm
