! The mpi_f08 module: typed handles, large counts, and array sections against plain assignment.
program module_f08
  use mpi_f08
  implicit none
  integer, asynchronous :: grid(7, 6), expected(7, 6), line(12)
  integer :: rank, ranks, i, count, length
  integer(MPI_COUNT_KIND) :: large
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(comm=MPI_COMM_WORLD, size=ranks)
  line = [(i, i = 1, 12)]

  ! Every count, so that the message ends at each place in the section.
  do count = 0, 12
    grid = 0
    expected = 0
    expected(7:1:-2, 2:6:2) = reshape(merge(line, 0, line <= count), [4, 3])
    call MPI_Irecv(grid(7:1:-2, 2:6:2), count, MPI_INTEGER, 0, 1, MPI_COMM_SELF, requests(1))
    call MPI_Isend(line, count, MPI_INTEGER, 0, 1, MPI_COMM_SELF, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    if (any(grid /= expected) .or. requests(1) /= MPI_REQUEST_NULL) stop 1
  end do

  expected(7:1:-2, 2:6:2) = ranks * expected(7:1:-2, 2:6:2)
  call MPI_Allreduce(MPI_IN_PLACE, grid(1:7:2, 2:6:2), 12, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (any(grid /= expected)) stop 2

  large = 6
  call MPI_Sendrecv(line(2::2), large, MPI_INTEGER, 0, 5, grid(3, :), large, MPI_INTEGER, 0, 5, &
                    MPI_COMM_SELF, status)
  call MPI_Get_count(status, MPI_BYTE, large)
  if (any(grid(3, :) /= line(2::2)) .or. large /= 24 .or. status%MPI_TAG /= 5) stop 3

  call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
  call MPI_Irecv(line(::2), 7, MPI_INTEGER, 0, 1, MPI_COMM_SELF, requests(1), i)
  call MPI_Error_class(i, count)
  if (count /= MPI_ERR_COUNT) stop 4
  call MPI_Iallreduce(MPI_IN_PLACE, line(::2), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_SELF, &
                      requests(1), i)
  call MPI_Error_class(i, count)
  if (count /= MPI_ERR_BUFFER) stop 5

  call MPI_Get_library_version(version, length)
  if (rank == 0) print '(a)', version(1:4)
  call MPI_Finalize()
end program
