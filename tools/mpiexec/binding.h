/* The CPUs of a host's ranks. */
#pragma once

#include "core/job/placement.h"

/* Shares out the CPUs that the proxy may use. Returns whether the ranks outnumber them. */
bool binding_compute(int host, int local_size);

/* A rank's CPUs, or NULL if it stays unbound. Reports them if the user has asked. */
const cpu_set_t *binding_of(int rank, int local_rank);
