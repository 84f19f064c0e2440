/* The one futex on which the waiting threads of a process sleep. Neighbours ring it through shared
 * memory, and the helper thread rings it for the network.
 *
 * A sleeper arms it, which fences, looks for work once more, and sleeps with a timeout. A ringer
 * publishes its work and then reads the word with no fence; if its store is still buffered and it
 * misses the sleeper, that costs one short timeout. */
#pragma once

#include "core/base/compiler.h"

#include <stdatomic.h>

/* Odd while armed. Ringing makes it even, so that a word never repeats for a later sleeper. */
struct doorbell {
    atomic_uint word;
};

/* This process's doorbell. The shared-memory transport moves it into its segment at start-up. */
extern HIDDEN struct doorbell *_Atomic own_doorbell;

/* Moves the doorbell, while no thread sleeps. NULL moves it back to private memory. */
void doorbell_place(struct doorbell *doorbell);

/* Returns the ticket to sleep on. */
unsigned doorbell_arm(struct doorbell *doorbell);

/* Returns at once if it was rung since the ticket was taken. It stays armed after a timeout. */
void doorbell_sleep(struct doorbell *doorbell, unsigned ticket, int64_t nanoseconds);

/* Rings it, and returns whether it was armed. */
bool doorbell_wake(struct doorbell *doorbell);

ALWAYS_INLINE void doorbell_ring(struct doorbell *doorbell)
{
    if (unlikely(atomic_load_explicit(&doorbell->word, memory_order_relaxed) & 1))
        doorbell_wake(doorbell);
}
