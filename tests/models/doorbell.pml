/* core/base/doorbell.h and sleep_once: a sleeper never starts a long sleep with a packet waiting
 * and no ring to come. The sender has no fence. The model assumes what the protocol does, that a
 * store leaves its buffer within the first, short sleep.
 * Faults: NO_FENCE leaves out the sleeper's fence; NO_SHORT_SLEEP makes the first sleep long. */
#define WORDS 2
#define PACKET 0
#define ARMED 1
#include "memory.pml"

bool was_rung;

active proctype sender()
{
    store(0, PACKET, 1);
    was_rung = LOAD(0, ARMED)
}

active proctype sleeper()
{
    store(1, ARMED, 1);
#ifndef NO_FENCE
    fence(1);
#endif
    if
    :: LOAD(1, PACKET) -> goto found
    :: else
    fi;
#ifndef NO_SHORT_SLEEP
    was_rung || buffered_count[0] == 0;
    if
    :: LOAD(1, PACKET) -> goto found
    :: else
    fi;
#endif
    /* The long sleep. If nobody rings, spin reports that this never ends. */
    was_rung;
found:
    skip
}
