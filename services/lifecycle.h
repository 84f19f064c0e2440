/* Starts and ends the library. The world model and each session hold it open in turn. */
#pragma once

enum phase {
    NOT_STARTED,
    CHANGING, /* the lock is dropped while waiting for other processes */
    RUNNING,
    ENDED,
};

/* The first holder starts the job, the transports and the helper thread. A process meets its
 * launcher only once, so this fails after the library has ended. */
int runtime_acquire(void);

/* The last holder ends the library, unless runtime_linger was called. */
void runtime_release(void);

/* Keeps the library up until the process exits, for a program that may open another session. */
void runtime_linger(void);

/* Registers a function that runs, newest first, while the library can still communicate, just
 * before the barrier that ends it. */
void runtime_at_end(void (*function)(void));
