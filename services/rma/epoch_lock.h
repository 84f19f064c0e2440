/* The lock of MPI_Win_lock, which lies in its target's control words. */
#pragma once

#include "services/rma/window.h"

/* For a neighbour's lock, or this process's own. Taking it blocks. */
void epoch_lock_take(struct window *window, struct target *target, enum lock_mode mode);
void epoch_lock_release(struct window *window, struct target *neighbour, enum lock_mode mode);

/* A process claims its own lock for origins that cannot reach it, and answers when it has it. */
void epoch_lock_claim_for(struct window *window, struct peer *origin, uint64_t token,
                          enum lock_mode mode);
void epoch_lock_grant_claims(struct window *window);
