summary: A thread in each rank moves messages along (MPICH and Intel MPI)
async_progress: true
