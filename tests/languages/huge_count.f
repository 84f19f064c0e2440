! Its displacements would need 16 GB once they are widened.
      program huge_count
      implicit none
      include 'mpif.h'
      integer ones(1), type, error
      data ones /1/
      call MPI_INIT(error)
      call MPI_TYPE_HINDEXED(huge(1), ones, ones, MPI_BYTE, type, error)
      call MPI_FINALIZE(error)
      end
