/* The target's side of one-sided packets. It runs in any poll, the helper thread's too. */
#pragma once

#include "services/rma/window.h"

/* Installs the packet handlers. */
void serve_set_up(void);

/* Sends an answer with no data. */
void serve_answer(struct peer *origin, uint64_t token, bool refused);
