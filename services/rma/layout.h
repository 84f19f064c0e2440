/* The one segment that a window has on each node: the neighbours' control words, and then the
 * memory of each if the library allocates it. */
#pragma once

#include "services/rma/window.h"

/* What each member tells the others. */
struct part {
    int64_t size;
    int64_t disp_unit;
    int64_t alignment;
    int64_t handle;
};

int64_t layout_alignment(int flavor, const struct info *hints);

/* Collective. Finds the neighbours and maps their words and memory. It fails everywhere if any
 * member passes an error. No member returns before all can serve packets. */
int layout_share(struct window *window, const struct part *parts, int error);

void layout_release(struct window *window);
