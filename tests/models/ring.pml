/* core/ring.h, with two slots: the reader gets each packet whole and in order.
 * Faults: NO_RELEASE publishes the stamp with a plain store; EARLY_FREE lets the reader's store
 * pass its load of the packet, as a relaxed one may. */
#define WORDS 5
#define STAMP(position) ((position) % 2)
#define DATA(position) (2 + (position) % 2)
#define FREED 4
#define PACKETS 5
#include "memory.pml"

active proctype writer()
{
    byte used;
    byte freed;
    do
    :: used == PACKETS -> break
    :: used < PACKETS && used - freed == 2 -> LOAD(0, FREED) != freed; freed = LOAD(0, FREED)
    :: used < PACKETS && used - freed < 2 ->
        store(0, DATA(used), 100 + used);
#ifdef NO_RELEASE
        store(0, STAMP(used), used + 1);
#else
        store_release(0, STAMP(used), used + 1);
#endif
        used++
    od
}

active proctype reader()
{
    byte taken;
    do
    :: taken == PACKETS -> break
    :: taken < PACKETS && LOAD(1, STAMP(taken)) == taken + 1 ->
#ifdef EARLY_FREE
        store(1, FREED, taken + 1);
        assert(LOAD(1, DATA(taken)) == 100 + taken);
#else
        assert(LOAD(1, DATA(taken)) == 100 + taken);
        store_release(1, FREED, taken + 1);
#endif
        taken++
    od
}
