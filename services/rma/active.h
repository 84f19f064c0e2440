/* Active-target synchronization: fences, and post, start, complete and wait. */
#pragma once

#include "services/rma/epoch.h"

int active_fence(int assertion, struct window *window);
int active_post(struct group *group, int assertion, struct window *window);
int active_start(struct group *group, int assertion, struct window *window);
int active_complete(struct window *window);
int active_wait(struct window *window);
int active_test(struct window *window, int *flag);

int active_check_unexposed(const struct window *window);
