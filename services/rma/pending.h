/* What an origin still awaits from targets whose memory it does not map, and the waits themselves.
 */
#pragma once

#include "services/rma/window.h"

/* An operation that ends with an answer or a transfer's completion. */
struct pending {
    TAILQ_ENTRY(pending) window_link;
    TAILQ_ENTRY(pending) target_link;
    uint64_t number; /* rises along both lists */
    struct window *window;
    struct target *target;
    struct buffer result; /* with no type if nothing is fetched */
    int64_t bytes;
    int64_t received;
    bool refused;
    struct request *request;

    struct transfer transfer;
    struct stage *stage;
};

/* If `request` is not NULL, it gets one that completes with the operation. */
struct pending *pending_begin(struct window *window, struct target *target, struct buffer result,
                              int64_t bytes, struct request **request);
void pending_end(struct pending *pending);

/* Blocks until what has been begun so far has ended, for one target or with NULL for all. */
void pending_await(struct window *window, struct target *target);

/* MPI_ERR_RMA_RANGE, once, if a target has refused an operation. */
int pending_report(struct window *window);

/* One blocking step, as in `while (!done) window_wait_step(&wait);`, and then window_wait_end. */
struct window_wait {
    struct window *window;
    const char *what;            /* completes "waits for ..." */
    const struct target *target; /* may be NULL */
    bool sleeps;
    struct waiter waiter;
};

void window_wait_step(struct window_wait *wait);
void window_wait_end(struct window_wait *wait);

/* Call after changing a shared word that this neighbour may be waiting for. */
void window_wake(struct window *window, struct target *neighbour);
