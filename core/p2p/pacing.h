/* Holds back the first look for a message, when that makes messages come sooner.
 *
 * A reader that looks too early takes the slot's cache line from its writer, who must fetch it back
 * before the reader can fetch it again. A reader that looks just late enough pays one transfer for
 * these three. How late that is depends on the processors, on where they are and on the program, so
 * it is found by trial. Guarded by the library lock. */
#pragma once

#include "core/base/compiler.h"

extern HIDDEN int pacing_countdown;
extern HIDDEN bool pacing_has_missed;
void pacing_take_turn(void);

/* Call before each way of looking for a message. A call that goes on to a slower way is held back
 * again, since its miss has just taken the line. */
ALWAYS_INLINE void pacing_hold_back(void)
{
    if (unlikely(--pacing_countdown < 0))
        pacing_take_turn();
}

/* Call when a look finds nothing. */
ALWAYS_INLINE void pacing_note_miss(void)
{
    pacing_has_missed = true;
}

/* The rest is for pacing.c and its test. */

enum {
    PACING_TRIALS = 15 /* the first has no delay */
};

struct pacing_trial {
    int64_t nanoseconds;
    int64_t packets;
    int64_t loss; /* a running mean over the frames before */
};

/* Ends a round of trials, and returns the one to go on with. */
int pacing_choose(struct pacing_trial trials[PACING_TRIALS]);
