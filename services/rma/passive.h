/* Passive-target synchronization: locks and flushes. */
#pragma once

#include "services/rma/epoch.h"

int passive_lock(int type, int rank, int assertion, struct window *window);
int passive_unlock(int rank, struct window *window);
int passive_lock_all(int assertion, struct window *window);
int passive_unlock_all(struct window *window);
int passive_sync(struct window *window);

enum flush_depth {
    FLUSH_LOCAL,
    FLUSH_REMOTE
};

int passive_flush(enum flush_depth depth, int rank, struct window *window);
int passive_flush_all(enum flush_depth depth, struct window *window);

/* Opens a target at its first use after a fence or MPI_Win_lock_all. It may block for the lock. */
void passive_open_on_demand(struct window *window, struct target *target);
