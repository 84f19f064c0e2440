/* Starts and ends the library. The world model and each session hold it open in turn. */
#pragma once

#include "core/objects/comm.h"

/* The first holder starts the job, the transports and the helper thread. */
void runtime_acquire(void);
void runtime_release(void);
