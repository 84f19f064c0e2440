/* The memory that is attached to a dynamic window. */
#pragma once

#include "services/rma/window.h"

int window_attach(struct window *window, void *base, int64_t size);
int window_detach(struct window *window, const void *base);

/* The attachment that holds an address, or NULL. */
struct exposure *attached_at(const struct window *window, uintptr_t address);

/* Whether all of a buffer's first `bytes` are attached. */
bool attached_holds(const struct window *window, struct buffer buffer, int64_t bytes);
