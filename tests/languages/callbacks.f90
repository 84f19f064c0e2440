! Procedures that the library calls: for attributes, generalized requests and representations.
! Its argument is the start of a file name.
module procedures
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: SHIFT = 1000
contains
  subroutine query(calls, status, ierror)
    integer(MPI_ADDRESS_KIND) :: calls
    type(MPI_Status) :: status
    integer :: ierror
    calls = calls + 1
    call MPI_Status_set_cancelled(status, .false.)
    call MPI_Status_set_elements(status, MPI_INTEGER, 3, ierror)
  end subroutine

  subroutine release(calls, ierror)
    integer(MPI_ADDRESS_KIND) :: calls
    integer :: ierror
    calls = calls + 10
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel(calls, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: calls
    logical :: complete
    integer :: ierror
    calls = calls + merge(1000, 100, complete)
    ierror = MPI_SUCCESS
  end subroutine

  ! In the file, each integer is larger by the extra state.
  subroutine write_shifted(user, datatype, count, file, position, shift, ierror)
    type(c_ptr), value :: user, file
    type(MPI_Datatype) :: datatype
    integer :: count, ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: shift
    integer, pointer :: from(:), to(:)
    call c_f_pointer(user, from, [position + count])
    call c_f_pointer(file, to, [count])
    to = from(position + 1:) + int(shift)
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine write_shifted_c(user, datatype, count, file, position, shift, ierror)
    type(c_ptr), value :: user, file
    type(MPI_Datatype) :: datatype
    integer(MPI_COUNT_KIND) :: count
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: shift
    integer :: ierror
    call write_shifted(user, datatype, int(count), file, position, shift, ierror)
  end subroutine

  subroutine read_shifted(user, datatype, count, file, position, shift, ierror)
    type(c_ptr), value :: user, file
    type(MPI_Datatype) :: datatype
    integer :: count, ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: shift
    integer, pointer :: from(:), to(:)
    call c_f_pointer(file, from, [count])
    call c_f_pointer(user, to, [position + count])
    to(position + 1:) = from - int(shift)
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine read_shifted_c(user, datatype, count, file, position, shift, ierror)
    type(c_ptr), value :: user, file
    type(MPI_Datatype) :: datatype
    integer(MPI_COUNT_KIND) :: count
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: shift
    integer :: ierror
    call read_shifted(user, datatype, int(count), file, position, shift, ierror)
  end subroutine

  subroutine same_size(datatype, extent, shift, ierror)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, shift
    integer :: ierror
    call MPI_Type_size(datatype, extent)
    ierror = merge(MPI_SUCCESS, MPI_ERR_ARG, shift == 1000)
  end subroutine

  integer function class_of(code)
    integer, intent(in) :: code
    call MPI_Error_class(code, class_of)
  end function

  subroutine predefined_callbacks_copy_all_or_nothing()
    integer :: kept, dropped, ierror
    integer(MPI_ADDRESS_KIND) :: value
    type(MPI_Datatype) :: copy
    logical :: flag
    call MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, kept, SHIFT)
    call MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, dropped, SHIFT)
    call MPI_Type_set_attr(MPI_REAL, kept, 2_8**40)
    call MPI_Type_set_attr(MPI_REAL, dropped, 1_8)
    call MPI_Type_dup(MPI_REAL, copy)
    call MPI_Type_get_attr(copy, kept, value, flag)
    if (.not. flag .or. value /= 2_8**40) stop 1
    call MPI_Type_get_attr(copy, dropped, value, flag)
    if (flag) stop 2
    call MPI_Type_free(copy)
    call MPI_Type_set_attr(copy, kept, 1_8, ierror)
    if (class_of(ierror) /= MPI_ERR_TYPE) stop 3
    call MPI_Type_get_attr(copy, kept, value, flag, ierror)
    if (class_of(ierror) /= MPI_ERR_TYPE) stop 4
  end subroutine

  subroutine a_generalized_request_updates_the_callers_state()
    integer(MPI_ADDRESS_KIND) :: calls
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: count
    calls = 0
    call MPI_Grequest_start(query, release, cancel, calls, request)
    call MPI_Cancel(request)
    call MPI_Grequest_complete(request)
    call MPI_Wait(request, status)
    call MPI_F_sync_reg(calls)
    call MPI_Get_count(status, MPI_INTEGER, count)
    if (calls /= 111 .or. count /= 3) stop 5
  end subroutine

  ! Writes 1 and 2, and reads them back.
  subroutine check_round_trip(file, datarep, expected)
    type(MPI_File), intent(in) :: file
    character(*), intent(in) :: datarep
    integer, intent(in) :: expected(2)
    integer :: values(2)
    call MPI_File_set_view(file, 0_8, MPI_INTEGER, MPI_INTEGER, datarep, MPI_INFO_NULL)
    call MPI_File_write(file, [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 0_8, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    if (any(values /= expected)) stop 6
  end subroutine

  ! Each representation converts in one direction only, so that the shift shows.
  subroutine representations_convert_with_either_kind_of_count(name)
    character(*), intent(in) :: name
    type(MPI_File) :: file
    type(MPI_Datatype) :: past_an_integer
    integer :: ierror
    call MPI_Register_datarep('w', MPI_CONVERSION_FN_NULL, write_shifted, same_size, SHIFT)
    call MPI_Register_datarep('r', read_shifted, MPI_CONVERSION_FN_NULL, same_size, SHIFT)
    call MPI_Register_datarep_c('wc', MPI_CONVERSION_FN_NULL_C, write_shifted_c, same_size, SHIFT)
    call MPI_Register_datarep_c('rc', read_shifted_c, MPI_CONVERSION_FN_NULL_C, same_size, SHIFT)
    call MPI_Register_datarep('r', read_shifted, write_shifted, same_size, SHIFT, ierror)
    if (class_of(ierror) /= MPI_ERR_DUP_DATAREP) stop 7
    call MPI_Register_datarep_c('r', read_shifted_c, write_shifted_c, same_size, SHIFT, ierror)
    if (class_of(ierror) /= MPI_ERR_DUP_DATAREP) stop 8

    call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call check_round_trip(file, 'rc', [-999, -998])
    call check_round_trip(file, 'wc', [1001, 1002])
    call check_round_trip(file, 'r', [-999, -998])
    call check_round_trip(file, 'w', [1001, 1002])

    call MPI_File_write(file, [1.0], 1, MPI_REAL, MPI_STATUS_IGNORE, ierror)
    if (class_of(ierror) /= MPI_ERR_CONVERSION) stop 9
    call MPI_Type_contiguous(2_8**31, MPI_BYTE, past_an_integer)
    call MPI_Type_commit(past_an_integer)
    call MPI_File_write(file, [0], 1, past_an_integer, MPI_STATUS_IGNORE, ierror)
    if (class_of(ierror) /= MPI_ERR_VALUE_TOO_LARGE) stop 10
    call MPI_File_close(file)
  end subroutine
end module

program callbacks
  use procedures
  implicit none
  integer :: rank, length
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: text

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
  call get_command_argument(1, text)
  call predefined_callbacks_copy_all_or_nothing()
  call a_generalized_request_updates_the_callers_state()
  call representations_convert_with_either_kind_of_count(trim(text) // achar(iachar('a') + rank))

  call MPI_Get_library_version(text, length)
  if (rank == 0) print '(a)', text(1:4)
  call MPI_Finalize()
end program
