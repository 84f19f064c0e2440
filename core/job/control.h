/* The socket beside PMI on which mpiexec asks a rank what it is doing. Each record is one packet.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CONTROL_FD_VARIABLE "MPIEXEC_CONTROL_FD"

struct control_question {
    int32_t round;
    int32_t wants_text;
};

enum rank_condition {
    RANK_SILENT,               /* it has not answered */
    RANK_RUNNING,              /* it computes, or something moves */
    RANK_WAITS_FOR_OUTSIDE,    /* or for the network to finish something */
    RANK_BLOCKED_BUT_THREADED, /* another thread may still call MPI */
    RANK_BLOCKED,
};

enum {
    ROUND_OF_STALL = -1, /* not an answer: the rank has been waiting for a while */
    CONTROL_TEXT_BYTES = 2048
};

/* If text was wanted, three terminated strings follow: the call, the file of its caller, and
 * lines on what it waits for. */
struct rank_state {
    int32_t round;
    int32_t condition;
    uint64_t packets_sent;
    uint64_t packets_received;
    uint64_t waits;  /* the same in two answers if the same calls are still waiting */
    uint64_t checks; /* how often each of those has at least looked again, and found nothing */
    uint64_t caller; /* the return address, as an offset into its file */
};
