! The mpi module: callbacks, files, C pointers and errors. Its argument is a file to write.
module callbacks
  use mpi
  implicit none
  integer :: handled = MPI_SUCCESS, deleted = 0
contains
  subroutine keep_larger(in, inout, count, datatype)
    integer :: count, datatype, in(count), inout(count)
    if (datatype == MPI_INTEGER) inout = max(in, inout)
  end subroutine

  subroutine add_state(comm, key, state, in, out, flag, ierror)
    integer :: comm, key, ierror
    integer(MPI_ADDRESS_KIND) :: state, in, out
    logical :: flag
    out = in + state
    flag = comm == MPI_COMM_SELF .and. key /= MPI_KEYVAL_INVALID
    ierror = MPI_SUCCESS
  end subroutine

  subroutine note_error(comm, code)
    integer :: comm, code, ierror
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, handled, ierror)
  end subroutine
end module

program module_mpi
  use, intrinsic :: iso_c_binding
  use callbacks
  implicit none
  integer :: ierror, rank, ranks, op, largest, key, dup, file, handler, length, bytes
  integer(MPI_ADDRESS_KIND) :: value
  integer, pointer :: memory(:)
  logical :: flag
  type(c_ptr) :: base
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: text

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)

  call MPI_Op_create(keep_larger, .true., op, ierror)
  call MPI_Allreduce(rank, largest, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierror)
  if (largest /= ranks - 1) stop 1

  call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, key, 2_8**40, ierror)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, 3_8, ierror)
  call MPI_Comm_dup(MPI_COMM_SELF, dup, ierror)
  call MPI_Comm_get_attr(dup, key, value, flag, ierror)
  if (.not. flag .or. value /= 2_8**40 + 3) stop 2

  call MPI_Alloc_mem(4_8 * ranks, MPI_INFO_NULL, base, ierror)
  call c_f_pointer(base, memory, [ranks])
  call get_command_argument(1, text)
  call MPI_File_open(MPI_COMM_WORLD, text, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, &
                     ierror)
  call MPI_File_write_at(file, 4_8 * rank, rank + 10, 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
  call MPI_File_read_at(file, 4_8 * rank, memory, 1, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
  call MPI_File_close(file, ierror)
  if (memory(1) /= rank + 10 .or. file /= MPI_FILE_NULL) stop 3
  call MPI_Free_mem(memory, ierror)

  call MPI_Comm_create_errhandler(note_error, handler, ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, ierror)
  call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, ierror)
  if (ierror == MPI_SUCCESS .or. handled /= MPI_ERR_RANK) stop 4

  call MPI_Sizeof([1d0, 2d0], bytes, ierror)
  if (bytes /= 8) stop 5

  call MPI_Get_library_version(text, length, ierror)
  if (rank == 0) print '(a)', text(1:4)
  call MPI_Finalize(ierror)
end program
