/* What all access epochs share: which targets are open, and the completion of operations. */
#pragma once

#include "services/rma/window.h"

int epoch_check_assertion(int assertion);

/* MPI_ERR_RMA_SYNC, saying what is in the way. */
int epoch_refuse(const struct window *window) COLD;

/* A fence that no operation has followed begins no epoch. */
int epoch_check_ended(const struct window *window);

/* For a target that is not open: whether the epoch lets it be opened. */
int epoch_check_access(const struct window *window, const struct target *target);

void epoch_open(struct window *window, struct target *target);
void epoch_close(struct target *target);

/* Completes operations at the target, or with NULL at all targets. */
void epoch_complete(struct window *window, struct target *target);

/* A program may wait for a value in a loop of calls that never block. So these call this now and
 * then, to serve other origins and give way to them. */
void epoch_poll(struct window *window);

ALWAYS_INLINE bool epoch_poll_is_due(struct window *window)
{
    return unlikely(--window->calls_until_poll < 0);
}

/* Completes loads and stores to mapped memory. Only stores need an instruction on x86. */
ALWAYS_INLINE void epoch_complete_mapped(struct window *window)
{
    if (window->has_stored) {
        window->has_stored = false;
        atomic_thread_fence(memory_order_seq_cst);
    } else {
        atomic_thread_fence(memory_order_acq_rel);
    }
}
