/* Questions about the library, the process and the time. */
#pragma once

#include "core/base/clock.h"
#include "core/objects/info.h"

/* Sets the keys that MPI_INFO_ENV has. */
void environment_describe(struct info *info);

int environment_create_info(int argc, char **argv, struct info **info);
int environment_version(int *version, int *subversion);
int environment_library_version(char *version, int *length);
int environment_processor_name(char *name, int *length);

static inline double environment_time(void)
{
    return (double)clock_nanoseconds() * 1e-9;
}

double environment_tick(void);

/* "MPI_THREAD_SINGLE" and so on, or NULL. */
const char *thread_level_name(int level);

/* What a caller that asks for this level gets. */
static inline int thread_level_provided(int required)
{
    return thread_level_name(required) ? required : MPI_THREAD_MULTIPLE;
}
