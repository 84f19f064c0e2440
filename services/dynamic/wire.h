/* Sockets on which two leaders talk before their jobs can. Waits keep the library's progress going,
 * and let other threads in. */
#pragma once

#include "services/meeting.h"

#include <poll.h>

/* Waits for an event, as poll does, or until a time of clock_nanoseconds. Without an event it
 * returns false with errno set. */
bool wire_await(struct pollfd *waits, int count, int64_t deadline);

/* Sends and receives, both at once and exactly this much. Returns false with errno set. */
bool wire_exchange(int fd, struct block out, struct block in, int64_t deadline);

struct wire {
    struct liaison liaison;
    int fd;
    int error_class; /* for a failure of the socket */
};

struct wire wire_over(int fd, int error_class);
