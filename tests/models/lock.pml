/* core/base/lock.[ch]: the biased thread and a revoking one are never both inside, and each sees
 * what the other wrote there.
 * Faults: NO_MEMBARRIER; NO_RELEASE leaves by the bias with a plain store. */
#define WORDS 3
#define INSIDE 0
#define REVOKED 1
#define COUNT 2
#include "memory.pml"

bool mutex;
byte holders;
byte entries;

inline work(thread)
{
    holders++;
    assert(holders == 1 && LOAD(thread, COUNT) == entries);
    entries++;
    store(thread, COUNT, entries);
    holders--
}

inline mutex_lock(thread)
{
    atomic { !mutex && buffered_count[thread] == 0 -> mutex = true }
}

inline mutex_unlock(thread)
{
    fence(thread);
    mutex = false
}

active proctype owner()
{
    byte call;
    for (call : 1 .. 3) {
        store(0, INSIDE, 1);
        if
        :: !LOAD(0, REVOKED) ->
            work(0);
#ifdef NO_RELEASE
            store(0, INSIDE, 0)
#else
            store_release(0, INSIDE, 0)
#endif
        :: else ->
            store_release(0, INSIDE, 0);
            mutex_lock(0);
            work(0);
            if
            :: store(0, REVOKED, 0) /* it earns the bias again */
            :: skip
            fi;
            mutex_unlock(0)
        fi
    }
}

active proctype revoker()
{
    byte visit;
    for (visit : 1 .. 2) {
        mutex_lock(1);
        if
        :: !LOAD(1, REVOKED) ->
            store(1, REVOKED, 1);
            fence(1);
#ifndef NO_MEMBARRIER
            fence(0);
#endif
            !LOAD(1, INSIDE)
        :: else
        fi;
        work(1);
        mutex_unlock(1)
    }
}
