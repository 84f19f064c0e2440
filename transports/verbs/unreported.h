/* Covers the calls that take pages from a watched address with no userfaultfd event. Where we stand
 * in front of libc's, they empty the cache. Elsewhere a stamp shows that none can have come. */
#pragma once

#include "transports/verbs/monitor.h"

/* Call once the pages are pinned. */
long unreported_stamp(void);

/* Whether the range's pages may have been replaced since that stamp was taken. */
bool unreported_may_have_replaced(struct range range, long stamp);
