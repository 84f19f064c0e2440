/* tools/mpiexec/deadlock.c: when it claims a deadlock, no rank can ever move again. Two ranks send
 * packets or set a flag in shared memory (as one-sided locks do), and wait for either. A packet in
 * a store buffer is one that is still under way. The ranks answer one after the other.
 * Faults: NO_COUNTS, NO_CHECKS and TWO_SURVEYS each drop a part of the proof. */
#ifdef TWO_SURVEYS
#define SURVEYS 2
#else
#define SURVEYS 3
#endif

byte under_way[2]; /* to each rank */
byte sent[2];
byte received[2];
bool is_due[2]; /* what the rank waits for has happened */
byte waits[2];
bool is_blocked[2];
bool has_checked[2]; /* since its last answer */

active [2] proctype rank()
{
    byte acts;
end:
    do
    :: atomic { !is_blocked[_pid] && acts < 2 -> acts++; sent[_pid]++; under_way[1 - _pid]++ }
    :: atomic { !is_blocked[_pid] && acts < 2 -> acts++; is_due[1 - _pid] = true }
    :: atomic { !is_blocked[_pid] -> is_blocked[_pid] = true; waits[_pid]++ }
    :: atomic { under_way[_pid] -> under_way[_pid]--; received[_pid]++; is_due[_pid] = true }
    :: atomic { is_blocked[_pid] && is_due[_pid] -> is_blocked[_pid] = false; is_due[_pid] = false }
    :: atomic { is_blocked[_pid] && !is_due[_pid] && !has_checked[_pid] -> has_checked[_pid] = true }
    od
}

active proctype root()
{
    byte survey;
    byte r;
    byte seen_sent[2];
    byte seen_received[2];
    byte seen_waits[2];
    for (survey : 1 .. SURVEYS) {
        for (r : 0 .. 1) {
            atomic {
                if
                :: !is_blocked[r] -> goto no_proof
                :: survey > 1 && (seen_sent[r] != sent[r] || seen_received[r] != received[r] ||
                                  seen_waits[r] != waits[r]) -> goto no_proof
#ifndef NO_CHECKS
                :: survey > 1 && !has_checked[r] -> goto no_proof
#endif
                :: else
                fi;
                seen_sent[r] = sent[r];
                seen_received[r] = received[r];
                seen_waits[r] = waits[r];
                has_checked[r] = false
            }
        }
#ifndef NO_COUNTS
        if
        :: seen_sent[0] + seen_sent[1] != seen_received[0] + seen_received[1] -> goto no_proof
        :: else
        fi
#endif
    }
    assert(is_blocked[0] && is_blocked[1] && !is_due[0] && !is_due[1] && !under_way[0] &&
           !under_way[1]);
no_proof:
    skip
}
