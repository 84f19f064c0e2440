/* The proxies that this process starts, be it the root or a proxy itself. */
#pragma once

#include "tools/mpiexec/link.h"

/* Starts the hosts whose parent is `self`. Their messages, and news of their loss, go to `up`. */
void tree_set_up(int self, void (*up)(const struct message *message));

void tree_watch(bool takes_output);
void tree_broadcast(const struct message *message);

/* The root's first child is the host of rank 0. */
void tree_send_to_first(const struct message *message);

/* Tells the tree that waitpid returned this process. */
void tree_reaped(pid_t pid);

/* Closes every link. A proxy whose link closes ends its ranks. */
void tree_hang_up(void);

bool tree_is_finished(void);
