/* The cause of a failing MPI call. The code that first sees an error records why, once, and the
 * class then travels up as a plain return value. Guarded by the library lock. */
#pragma once

#include "core/base/compiler.h"

void error_record(int error_class, const char *format, ...) PRINTF(2, 3) COLD;

/* Records the cause and yields the class: `return error_raise(MPI_ERR_RANK, "...", rank);`. */
#define error_raise(error_class, ...) (error_record(error_class, __VA_ARGS__), (error_class))

/* The cause last recorded for this class, or "". */
const char *error_cause(int error_class);

/* Returns from the calling function if a step fails. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        int failure_ = (step);                                                                     \
        if (unlikely(failure_))                                                                    \
            return failure_;                                                                       \
    } while (0)
