! Spends its time in a call that does not go through the C function.
program attribute_loop
  use mpi_f08
  implicit none
  integer :: i
  integer(MPI_ADDRESS_KIND) :: bound
  logical :: flag

  call MPI_Init()
  do i = 1, 1000
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, bound, flag)
  end do
  call MPI_Finalize()
end program
