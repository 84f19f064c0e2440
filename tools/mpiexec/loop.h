/* The event loop. Before each turn every module says afresh what it wants, so to stop reading a
 * descriptor it only has to leave it out. */
#pragma once

#include "core/base/clock.h"
#include "core/base/compiler.h"

#include <poll.h>

/* Blocks the signals that mpiexec handles, and passes each to `handle` during a turn. A signal that
 * was ignored at the start, as under nohup, stays ignored. */
void loop_set_up(void (*handle)(int signal));

/* In a new child: undoes the blocking. */
void loop_restore_signals(void);

/* Calls `ready` in the next turn if *fd has these poll events. Ignores a closed descriptor. */
void loop_want(const int *fd, short events, void (*ready)(void *context), void *context);

/* Whether this time of clock_nanoseconds has come; if not, the next turn ends by then. The time 0
 * never comes. */
bool loop_is_due(int64_t time);

/* Waits for something that was wanted. */
void loop_turn(void);

/* Closes a descriptor, if it is open, and sets it to -1. */
void descriptor_close(int *fd);
void descriptor_unblock(int fd);
