! Rank 0 deals out numbers with MPI_Scatter, and collects their squares with MPI_Gather.
! Then rank r contributes r + 1 copies of its rank, which takes MPI_Gatherv.
program gather_scatter
  use mpi_f08
  implicit none
  integer :: rank, ranks, i, mine(2)
  integer, allocatable :: numbers(:), counts(:), offsets(:), copies(:)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  numbers = [(i, i = 1, 2 * ranks)]
  call MPI_Scatter(numbers, 2, MPI_INTEGER, mine, 2, MPI_INTEGER, 0, MPI_COMM_WORLD)
  call MPI_Gather(mine**2, 2, MPI_INTEGER, numbers, 2, MPI_INTEGER, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(*(i0, :, 1x))', numbers

  counts = [(i, i = 1, ranks)]
  offsets = [(sum(counts(:i - 1)), i = 1, ranks)]
  allocate (copies(sum(counts)))
  call MPI_Gatherv([(rank, i = 0, rank)], rank + 1, MPI_INTEGER, &
                   copies, counts, offsets, MPI_INTEGER, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(*(i0, :, 1x))', copies

  call MPI_Finalize()
end program
