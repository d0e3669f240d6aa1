! Known traffic on two ranks, through the binding that the preprocessor picks: MPIF_H, USE_MPI or USE_MPI_F08.
program traffic
#if defined(USE_MPI_F08)
  use mpi_f08
#define HANDLE(kind) type(kind)
#elif defined(USE_MPI)
  use mpi
#define HANDLE(kind) integer
#endif
  implicit none
#ifdef MPIF_H
  include 'mpif.h'
#define HANDLE(kind) integer
#endif
  HANDLE(MPI_Comm) :: reversed
  HANDLE(MPI_Datatype) :: strided
  HANDLE(MPI_Request) :: requests(2)
  integer :: rank, provided, error
  integer, asynchronous :: sent(100), got(100)

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  sent = rank + 1
  call MPI_Pcontrol(1)

  ! In `reversed`, the other rank has this one's world number.
  call MPI_Comm_split(MPI_COMM_WORLD, 0, 1 - rank, reversed, error)
  call MPI_Type_vector(3, 2, 5, MPI_INTEGER, strided, error)
  call MPI_Type_commit(strided, error)
  call MPI_Irecv(got, 100, MPI_INTEGER, MPI_ANY_SOURCE, 0, reversed, requests(1), error)
  call MPI_Isend(sent, 1 + rank, strided, rank, 0, reversed, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  if (got(6) /= 2 - rank) error stop 'the message is wrong'

  call MPI_Send(sent, 9, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error)
  if (rank == 0) call MPI_Send(sent, 25, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(got, 100, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)

  call MPI_Pcontrol(7)
  call MPI_Allreduce(MPI_IN_PLACE, sent, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (sent(4) /= 3) error stop 'the sum is wrong'
  call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 2, MPI_INTEGER, MPI_COMM_WORLD, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Pcontrol(-7)

  call MPI_Pcontrol(0)
  call MPI_Type_free(strided, error)
  call MPI_Comm_free(reversed, error)
  call MPI_Finalize(error)
end program traffic
