/* The root's search for a deadlock, which starts when a host reports that all its ranks wait.
 *
 * A proof is three surveys in a row in which every rank is blocked in the same call, and the totals
 * of packets sent and received are equal and unchanged. Each rank must also have looked again
 * between the surveys, so a wake-up that is merely late proves nothing. */
#pragma once

#include "tools/mpiexec/link.h"

/* The report goes to `up` as notes, and the verdict as a failure. */
void deadlock_set_up(void (*up)(const struct message *message));

/* Takes a MESSAGE_STALLED or a MESSAGE_ANSWER. */
void deadlock_receive(const struct message *message);
void deadlock_watch(void);

/* Prints what each rank is doing, once they have answered. */
void deadlock_show_job(void);
bool deadlock_is_showing_job(void);
