/* --drop-in: runs programs that were built with MPICH or Intel MPI on Tern. */
#pragma once

/* Called in a rank before exec. Returns NULL, or the path of a file that is missing. */
const char *drop_in_set_environment(void);
