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

  call MPI_Irecv(line(::2), 1, MPI_DOUBLE_PRECISION, 0, 1, MPI_COMM_SELF, requests(1), i)
  call MPI_Error_class(i, count)
  if (count /= MPI_ERR_TYPE) stop 6
  call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL)

  call a_section_of_whole_runs_is_copied()
  call errors_of_a_section_go_to_the_object_of_the_call()
  call an_automatic_buffer_is_detached_as_its_sentinel()
  call graphs_know_both_sentinels_for_weights()

  call MPI_Get_library_version(version, length)
  if (rank == 0) print '(a)', version(1:4)
  call MPI_Finalize()
contains
  subroutine a_section_of_whole_runs_is_copied()
    grid = 0
    expected = 0
    expected(2:5, 2:4) = reshape(line, [4, 3])
    call MPI_Allgather(line, 12, MPI_INTEGER, grid(2:5, 2:4), 12, MPI_INTEGER, MPI_COMM_SELF)
    if (any(grid /= expected)) stop 7
  end subroutine

  ! The handlers of the predefined communicators would end the program.
  subroutine errors_of_a_section_go_to_the_object_of_the_call()
    type(MPI_Session) :: session
    type(MPI_Comm) :: comm
    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, session)
    call MPI_Session_attach_buffer(session, line(::2), 24, i)
    call MPI_Error_class(i, count)
    if (count /= MPI_ERR_BUFFER) stop 8
    call MPI_Session_finalize(session)

    call MPI_Comm_dup(MPI_COMM_SELF, comm)
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
    call MPI_Irecv(line(::2), 1, MPI_DATATYPE_NULL, 0, 1, comm, requests(1), i)
    call MPI_Error_class(i, count)
    if (count /= MPI_ERR_TYPE) stop 9
    call MPI_Comm_free(comm)
  end subroutine

  subroutine an_automatic_buffer_is_detached_as_its_sentinel()
    use, intrinsic :: iso_c_binding
    type(c_ptr) :: address
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Bsend(line, 12, MPI_INTEGER, 0, 1, MPI_COMM_SELF)
    call MPI_Recv(grid, 12, MPI_INTEGER, 0, 1, MPI_COMM_SELF, status)
    call MPI_Buffer_detach(address, length)
    if (.not. c_associated(address, c_loc(MPI_BUFFER_AUTOMATIC))) stop 10
  end subroutine

  subroutine graphs_know_both_sentinels_for_weights()
    type(MPI_Comm) :: graph, refused
    logical :: weighted
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph)
    call MPI_Dist_graph_neighbors_count(graph, count, length, weighted)
    if (weighted) stop 11
    call MPI_Comm_set_errhandler(graph, MPI_ERRORS_RETURN)
    call MPI_Dist_graph_create_adjacent(graph, 1, [0], [5], 1, [0], MPI_WEIGHTS_EMPTY, &
                                        MPI_INFO_NULL, .false., refused, i)
    call MPI_Error_class(i, count)
    if (count /= MPI_ERR_ARG) stop 12
  end subroutine
end program
