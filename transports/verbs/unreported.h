/* Covers the ways in which pages leave a watched address with no userfaultfd event. */
#pragma once

#include "transports/verbs/monitor.h"

void unreported_set_up(void);

/* Call once the pages are pinned. */
long unreported_stamp(void);

/* Whether the range's pages may have been replaced since that stamp was taken. */
bool unreported_may_have_replaced(struct range range, long stamp);
