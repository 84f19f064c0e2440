/* Puts and gets as a transport's own writes and reads. A window is registered when the first origin
 * asks, so one that is used only inside a node pins nothing. */
#pragma once

#include "services/rma/update.h"

/* Returns false, with nothing started, if the operation has to go in packets. It may block. */
bool rdma_try(struct window *window, struct target *target, const struct access *access,
              struct request **request);

/* `offset` and `bytes` matter only in a dynamic window, where one attachment has to hold them. */
struct remote_memory rdma_register(struct window *window, const struct transport *transport,
                                   uint64_t offset, uint64_t bytes);
void rdma_withdraw(struct exposure *exposure);

/* Frees the staging memory, when no window is left. */
void rdma_tear_down(void);
