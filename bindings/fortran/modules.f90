! The modules mpi and mpi_f08. Their procedures are the C wrappers. The inner modules have the
! names of MPICH's, because those are part of the symbols that prebuilt programs ask for.

module mpi_f08_types
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private :: c_int

  include 'handle_types.inc'

  type, bind(C) :: MPI_Status
    integer(c_int) :: MPI_internal(2)
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
  end type

  interface MPI_Sizeof
    module procedure MPI_Sizeof_character, MPI_Sizeof_logical, MPI_Sizeof_xint8, &
      MPI_Sizeof_xint16, MPI_Sizeof_xint32, MPI_Sizeof_xint64, &
      MPI_Sizeof_xreal32, MPI_Sizeof_xreal64, MPI_Sizeof_xreal128, &
      MPI_Sizeof_xcomplex32, MPI_Sizeof_xcomplex64, MPI_Sizeof_xcomplex128
  end interface

contains

  include 'comparisons.inc'

  subroutine MPI_Sizeof_character(x, size, ierror)
    character, intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_logical(x, size, ierror)
    logical, intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xint8(x, size, ierror)
    integer(1), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xint16(x, size, ierror)
    integer(2), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xint32(x, size, ierror)
    integer(4), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xint64(x, size, ierror)
    integer(8), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xreal32(x, size, ierror)
    real(4), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xreal64(x, size, ierror)
    real(8), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xreal128(x, size, ierror)
    real(16), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xcomplex32(x, size, ierror)
    complex(4), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xcomplex64(x, size, ierror)
    complex(8), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine

  subroutine MPI_Sizeof_xcomplex128(x, size, ierror)
    complex(16), intent(in) :: x(..)
    include 'sizeof.inc'
  end subroutine
end module

module mpi_f08_compile_constants
  use mpi_f08_types
  implicit none
  include 'f08_constants.inc'
  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true.
  logical, parameter :: MPI_ASYNC_PROTECTS_NONBLOCKING = .true.
end module

! Only the addresses of these matter.
module mpi_f08_link_constants
  use, intrinsic :: iso_c_binding, only: c_int
  use mpi_f08_types
  implicit none
  private :: c_int
  integer(c_int), bind(C, name='MPIR_F08_MPI_BOTTOM'), target :: MPI_BOTTOM
  integer(c_int), bind(C, name='MPIR_F08_MPI_IN_PLACE'), target :: MPI_IN_PLACE
  type(MPI_Status), bind(C, name='MPIR_F08_MPI_STATUS_IGNORE_OBJ'), target :: MPI_STATUS_IGNORE
  type(MPI_Status), bind(C, name='MPIR_F08_MPI_STATUSES_IGNORE_OBJ'), target :: &
    MPI_STATUSES_IGNORE(1)
  integer, target :: MPI_BUFFER_AUTOMATIC, MPI_ERRCODES_IGNORE(1)
  integer, target :: MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
  character, target :: MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1, 1)
end module

module mpi_f08_callbacks
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpi_f08_compile_constants
  implicit none
  private :: c_ptr

  abstract interface
    subroutine MPI_User_function(invec, inoutvec, len, datatype)
      import
      type(c_ptr), value :: invec, inoutvec
      integer :: len
      type(MPI_Datatype) :: datatype
    end subroutine

    subroutine MPI_Datarep_conversion_function(userbuf, datatype, count, filebuf, position, &
        extra_state, ierror)
      import
      type(c_ptr), value :: userbuf, filebuf
      type(MPI_Datatype) :: datatype
      integer :: count
      integer(MPI_OFFSET_KIND) :: position
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine

    subroutine MPI_User_function_c(invec, inoutvec, len, datatype)
      import
      type(c_ptr), value :: invec, inoutvec
      integer(MPI_COUNT_KIND) :: len
      type(MPI_Datatype) :: datatype
    end subroutine

    subroutine MPI_Datarep_conversion_function_c(userbuf, datatype, count, filebuf, position, &
        extra_state, ierror)
      import
      type(c_ptr), value :: userbuf, filebuf
      type(MPI_Datatype) :: datatype
      integer(MPI_COUNT_KIND) :: count
      integer(MPI_OFFSET_KIND) :: position
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine

    subroutine MPI_Datarep_extent_function(datatype, extent, extra_state, ierror)
      import
      type(MPI_Datatype) :: datatype
      integer(MPI_ADDRESS_KIND) :: extent, extra_state
      integer :: ierror
    end subroutine

    subroutine MPI_Comm_copy_attr_function(old, keyval, extra_state, value_in, value_out, flag, &
        ierror)
      import
      type(MPI_Comm) :: old
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
      logical :: flag
    end subroutine

    subroutine MPI_Comm_delete_attr_function(object, keyval, value, extra_state, ierror)
      import
      type(MPI_Comm) :: object
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: value, extra_state
    end subroutine

    subroutine MPI_Type_copy_attr_function(old, keyval, extra_state, value_in, value_out, flag, &
        ierror)
      import
      type(MPI_Datatype) :: old
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
      logical :: flag
    end subroutine

    subroutine MPI_Type_delete_attr_function(object, keyval, value, extra_state, ierror)
      import
      type(MPI_Datatype) :: object
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: value, extra_state
    end subroutine

    subroutine MPI_Win_copy_attr_function(old, keyval, extra_state, value_in, value_out, flag, &
        ierror)
      import
      type(MPI_Win) :: old
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
      logical :: flag
    end subroutine

    subroutine MPI_Win_delete_attr_function(object, keyval, value, extra_state, ierror)
      import
      type(MPI_Win) :: object
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: value, extra_state
    end subroutine

    subroutine MPI_Comm_errhandler_function(object, error_code)
      import
      type(MPI_Comm) :: object
      integer :: error_code
    end subroutine

    subroutine MPI_File_errhandler_function(object, error_code)
      import
      type(MPI_File) :: object
      integer :: error_code
    end subroutine

    subroutine MPI_Session_errhandler_function(object, error_code)
      import
      type(MPI_Session) :: object
      integer :: error_code
    end subroutine

    subroutine MPI_Win_errhandler_function(object, error_code)
      import
      type(MPI_Win) :: object
      integer :: error_code
    end subroutine

    subroutine MPI_Grequest_query_function(extra_state, status, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      type(MPI_Status) :: status
      integer :: ierror
    end subroutine

    subroutine MPI_Grequest_free_function(extra_state, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine

    subroutine MPI_Grequest_cancel_function(extra_state, complete, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      logical :: complete
      integer :: ierror
    end subroutine
  end interface

  procedure(MPI_Comm_copy_attr_function) :: MPI_COMM_DUP_FN, MPI_COMM_NULL_COPY_FN
  procedure(MPI_Comm_delete_attr_function) :: MPI_COMM_NULL_DELETE_FN
  procedure(MPI_Type_copy_attr_function) :: MPI_TYPE_DUP_FN, MPI_TYPE_NULL_COPY_FN
  procedure(MPI_Type_delete_attr_function) :: MPI_TYPE_NULL_DELETE_FN
  procedure(MPI_Win_copy_attr_function) :: MPI_WIN_DUP_FN, MPI_WIN_NULL_COPY_FN
  procedure(MPI_Win_delete_attr_function) :: MPI_WIN_NULL_DELETE_FN
  procedure(MPI_Datarep_conversion_function) :: MPI_CONVERSION_FN_NULL
  procedure(MPI_Datarep_conversion_function_c) :: MPI_CONVERSION_FN_NULL_C
end module

module mpi_f08
  use mpi_f08_callbacks
  use mpi_f08_link_constants
  implicit none
  include 'f08_interfaces.inc'

  interface MPI_F_sync_reg
    subroutine MPI_F_sync_reg_f08ts(buf)
      type(*), asynchronous :: buf(..)
    end subroutine
  end interface
end module

module mpi
  use mpi_f08_types
  implicit none
  include 'mpi.inc'

  interface
    subroutine MPI_F_sync_reg(buf)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
      type(*) :: buf(*)
    end subroutine
  end interface
end module
