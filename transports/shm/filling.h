/* Copies large blocks into a ring, by whichever of two ways is faster just now.
 *
 * Between processors that share a cache, an ordinary copy is. Between others it must first take
 * each line from the reader's cache, and writing past the caches, to memory, can be twice as fast.
 * A virtual machine's topology does not say which holds, so both ways are timed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* One for each ring's writer. Zeroed, it starts with ordinary copies. */
struct filling {
    int64_t bypass_left; /* bytes; below zero, how many have been copied the ordinary way since */
    int64_t bypass_cost; /* nanoseconds for each 64 KiB, or 0 until it is timed */
    int timings_to_trial;
    int slow_copies; /* in a row, among the ordinary ones that were timed */
};

/* For a block of at least a cache line. It is visible before any later store. */
void filling_copy(struct filling *filling, void *room, const void *data, size_t bytes);
