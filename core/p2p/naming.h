/* Words for what a rank waits for. They name processes by their rank in the job. */
#pragma once

#include "core/p2p/envelope.h"

#include <stdio.h>

/* ", on MPI_COMM_WORLD", or nothing if the communicator is the library's own or has been freed. */
void context_describe(uint64_t context, FILE *line);

/* "a message from rank 3, tag 7, on MPI_COMM_WORLD". */
void envelope_describe(struct envelope wanted, FILE *line);
