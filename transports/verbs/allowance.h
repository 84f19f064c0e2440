/* Shares out ulimit -l, against which the kernel counts queues as well as registrations. Idle
 * registrations have no share: they fill what is free, and are evicted when it is needed. */
#pragma once

#include "core/base/compiler.h"

/* In sixteenths. The other three are for send buffers, completion queues and rings. */
enum share {
    SHARE_RECEIVE_BUFFERS = 4,
    SHARE_QUEUE_PAIRS = 4,
    SHARE_REGIONS_IN_USE = 5,
    SHARE_WHOLE = 16,
};

/* Asks the kernel for the limit, which allowance_for then shares out. */
void allowance_measure(void);

/* The bytes of a share, or INT64_MAX if this process may lock any amount. */
int64_t allowance_for(enum share share);
