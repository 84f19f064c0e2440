! latency.c in Fortran: with the mpi module, or with mpi_f08 if F08 is defined.
program latency
#ifdef F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  integer, parameter :: trips = 20000
  integer :: rank, round, trip, ierror
  double precision :: message(1) = 0, best = 1d9, start

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  do round = 1, 20
    start = MPI_Wtime()
    do trip = 1, trips
      if (rank == 0) call MPI_Send(message, 1, MPI_REAL8, 1, 0, MPI_COMM_WORLD, ierror)
      call MPI_Recv(message, 1, MPI_REAL8, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
      if (rank == 1) call MPI_Send(message, 1, MPI_REAL8, 0, 0, MPI_COMM_WORLD, ierror)
    end do
    best = min(best, MPI_Wtime() - start)
  end do
  if (rank == 0) print '(f0.1)', best / trips / 2 * 1d9
  call MPI_Finalize(ierror)
end program
