/* This process's TCP address, and the calls that reach it. A caller's greeting must hold the
 * address's token; until then a socket costs a small record and never the library lock. */
#pragma once

#include "core/base/helper.h"
#include "core/job/job.h"
#include "transports/tcp/sockets.h"

#include <sys/queue.h>

extern HIDDEN struct tcp_address tcp_own_address;

enum call_purpose {
    CALL_STREAM = 1,
    CALL_BELL, /* a second socket, on which each byte wakes the helper */
};

struct greeting {
    uint64_t token;
    uint64_t purpose;
    struct process_id caller;
    struct tcp_address address; /* the caller's, whose card the listener may lack */
};

struct reply {
    uint64_t proof;
    uint64_t accepted; /* if not, the listener's own call is on its way */
};

/* Fills in tcp_own_address. Returns false with errno set. */
bool tcp_listen(void);
void tcp_stop_listening(void);
