! Lists of Fortran strings become the arguments of children, which send them back joined by "|".
program spawning
  use mpi
  implicit none
  integer :: parent, children, rank, length, ierror, codes(2)
  character(200) :: self
  character(12) :: arguments(2, 3)
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_get_parent(parent, ierror)
  if (parent /= MPI_COMM_NULL) call answer_and_stop()
  call get_command_argument(0, self)

  ! Only the root's lists count, so the others' need no end.
  arguments = 'endless'
  if (rank == 0) arguments(1, :) = [character(12) :: '  one ', 'two words', '']
  if (rank == 0) arguments(2, :) = [character(12) :: 'other', '', 'unread']
  call MPI_Comm_spawn(self, arguments(1, :), 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, children, &
                      MPI_ERRCODES_IGNORE, ierror)
  call expect([character(20) :: '|one|two words'])
  if (any(MPI_ERRCODES_IGNORE /= 0)) stop 2

  codes = -1
  call MPI_Comm_spawn_multiple(2, [self, self], arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], &
                               0, MPI_COMM_WORLD, children, codes, ierror)
  call expect([character(20) :: '|one|two words', '|other'])
  if (any(codes /= MPI_SUCCESS)) stop 3

  call MPI_Comm_spawn_multiple(1, [self], MPI_ARGVS_NULL, [1], [MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                               children, codes, ierror)
  call expect([character(20) :: ''])

  call MPI_Get_library_version(version, length, ierror)
  if (rank == 0) print '(a)', version(1:4)
  call MPI_Finalize(ierror)
contains
  subroutine expect(expected)
    character(20), intent(in) :: expected(:)
    character(20) :: told(size(expected))
    call MPI_Allgather('', 0, MPI_CHARACTER, told, 20, MPI_CHARACTER, children, ierror)
    if (any(told /= expected)) stop 1
    call MPI_Comm_disconnect(children, ierror)
  end subroutine

  subroutine answer_and_stop()
    character(20) :: joined, word
    integer :: i
    joined = ''
    do i = 1, command_argument_count()
      call get_command_argument(i, word)
      joined = trim(joined) // '|' // word
    end do
    call MPI_Allgather(joined, 20, MPI_CHARACTER, word, 0, MPI_CHARACTER, parent, ierror)
    call MPI_Comm_disconnect(parent, ierror)
    call MPI_Finalize(ierror)
    stop
  end subroutine
end program
