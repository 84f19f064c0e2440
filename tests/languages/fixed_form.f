! mpif.h in fixed form: sentinels, indices, strings and MPI-1 forms.
      program fixed
      implicit none
      include 'mpif.h'
      integer ierr, rank, ranks, total, reqs(2), which, key, value
      integer dup, info, length, type, extent, got
      integer status(MPI_STATUS_SIZE)
      integer(kind=MPI_ADDRESS_KIND) address(1), bound
      logical flag
      character*(MPI_MAX_LIBRARY_VERSION_STRING) version
      character*8 text
      volatile got

      call MPI_Init(ierr)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
      call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)

      total = rank + 1
      call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &     MPI_COMM_WORLD, ierr)
      if (total .ne. ranks * (ranks + 1) / 2) stop 1

      reqs(1) = MPI_REQUEST_NULL
      call MPI_Get_address(got, address(1), ierr)
      call MPI_Type_create_hindexed_block(1, 1, address, MPI_INTEGER,
     &     type, ierr)
      call MPI_Type_commit(type, ierr)
      call MPI_Irecv(MPI_BOTTOM, 1, type, rank, MPI_ANY_TAG,
     &     MPI_COMM_WORLD, reqs(2), ierr)
      call MPI_Send(42, 1, MPI_INTEGER, rank, 7, MPI_COMM_WORLD, ierr)
      call MPI_Waitany(2, reqs, which, status, ierr)
      if (which .ne. 2 .or. got .ne. 42) stop 2
      if (status(MPI_SOURCE) .ne. rank) stop 3
      if (status(MPI_TAG) .ne. 7) stop 4
      call MPI_Waitany(2, reqs, which, MPI_STATUS_IGNORE, ierr)
      if (which .ne. MPI_UNDEFINED) stop 5
      if (any(MPI_STATUS_IGNORE .ne. 0)) stop 6

      call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, bound, flag,
     &     ierr)
      if (.not. flag .or. bound .lt. 32767) stop 7
      call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0,
     &     ierr)
      call MPI_Attr_put(MPI_COMM_WORLD, key, -5, ierr)
      call MPI_Comm_dup(MPI_COMM_WORLD, dup, ierr)
      call MPI_Attr_get(dup, key, value, flag, ierr)
      if (.not. flag .or. value .ne. -5) stop 8
      call MPI_Type_extent(MPI_DOUBLE_PRECISION, extent, ierr)
      if (extent .ne. 8) stop 9

      call MPI_Type_hindexed(2, (/1, 1/), (/-4, 12/), MPI_INTEGER, type,
     &     ierr)
      call MPI_Type_extent(type, extent, ierr)
      if (extent .ne. 20) stop 10

      call MPI_Info_create(info, ierr)
      call MPI_Info_set(info, '  key ', ' a b  ', ierr)
      text = 'xxxxxxxx'
      length = 0
      call MPI_Info_get_string(info, 'key', length, text, flag, ierr)
      if (length .ne. 3 .or. text .ne. 'xxxxxxxx') stop 11
      call MPI_Info_get_string(info, 'key', length, text, flag, ierr)
      if (length .ne. 3 .or. text .ne. 'a b') stop 12

      call MPI_Get_library_version(version, length, ierr)
      if (rank .eq. 0) print '(a)', version(1:4)
      call MPI_Finalize(ierr)
      end
