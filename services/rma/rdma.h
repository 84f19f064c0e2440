/* Puts and gets as a transport's own writes and reads. A window is registered when the first origin
 * asks, so one that is used only inside a node pins nothing. */
#pragma once

#include "services/rma/update.h"

/* Returns false, with nothing started, if the operation has to go in packets. It may block. */
bool rdma_try(struct window *window, struct target *target, const struct access *access,
              struct request **request);

struct remote_memory rdma_register(struct window *window, const struct transport *transport);
void rdma_withdraw(struct window *window);

/* Frees the staging memory, when no window is left. */
void rdma_finish(void);
