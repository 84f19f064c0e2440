/* Time is cut into frames, each of which starts by trying every delay for one slice, and then keeps
 * the one under which packets came fastest. The ranks of a node read the same clock, so they try
 * each delay together and make the same choice, though they exchange nothing. */
#include "core/p2p/pacing.h"

#include "core/base/clock.h"
#include "core/p2p/peer.h"

enum {
    SLICE_NANOSECONDS = 16384,
    SLICES_PER_FRAME = 128,
    FEWEST_WAITS = 6, /* between two reviews */
    MOST_WAITS = 256,
    SLOW_WAITS = 32,
    LEAST_RUN = 500, /* of brisk waits; a shorter burst would end before its trials paid off */
    MOST_TURNS_PER_NANOSECOND = 3,   /* a longer delay than the whole period cannot gain */
    SLOWEST_PACED = 2 * MICROSECOND, /* between waits; a transfer means little beside more */
    /* A trial's loss is how much slower it was than the frame's fastest, in percent. */
    MOST_LOSS = 100,
    LEAST_GAIN = 6,
    FRAMES_AVERAGED = 3,
};

/* An answer to our own message always takes a while. Ranks that send to each other at once need no
 * delay while they keep in step, and one delay by one of them puts them back in step. */
static const struct delay {
    int turns; /* of an empty loop, at about a cycle each */
    bool only_after_miss;
} delays[PACING_TRIALS] = {
    {0, false},   {50, true},   {100, true},  {200, true},  {400, true},
    {64, false},  {96, false},  {136, false}, {184, false}, {248, false},
    {330, false}, {440, false}, {580, false}, {760, false}, {1000, false},
};

int pacing_countdown;
bool pacing_has_missed;

static struct pacing_trial frame[PACING_TRIALS];
static int chosen;
static struct delay delay;
static int waits_left;
static int64_t brisk_run; /* counts brisk waits; slow ones halve it */

static struct review {
    int64_t time;
    uint64_t packets;
    int slice;
    int waits; /* until the next */
} last_review;

/* In hundredths of a nanosecond. */
static int64_t period_of(const struct pacing_trial *trial)
{
    return trial->packets ? 100 * trial->nanoseconds / trial->packets + 1 : INT32_MAX;
}

/* Ranks can keep in step by luck for one slice, so losses are averaged. */
int pacing_choose(struct pacing_trial trials[PACING_TRIALS])
{
    int64_t fastest = INT32_MAX;
    for (int i = 0; i < PACING_TRIALS; i++)
        fastest = min64(fastest, period_of(&trials[i]));
    int best = 0;
    for (int i = 0; i < PACING_TRIALS; i++) {
        int64_t loss = min64(100 * period_of(&trials[i]) / fastest - 100, MOST_LOSS);
        if (i == 0 && !trials[i].packets)
            loss = trials[i].loss; /* an interruption is no reason for a delay */
        loss = (loss + (FRAMES_AVERAGED - 1) * trials[i].loss) / FRAMES_AVERAGED;
        trials[i] = (struct pacing_trial){.loss = loss};
        if (loss < trials[best].loss)
            best = i;
    }
    return trials[best].loss + LEAST_GAIN <= trials[0].loss ? best : 0;
}

/* Reading the clock upsets the rhythm, so the next review is planned for when the delay is due to
 * change. */
static int waits_until_change(int64_t now, int slice, int64_t period)
{
    int slices = slice < PACING_TRIALS ? 1 : SLICES_PER_FRAME - slice;
    int64_t remaining = slices * SLICE_NANOSECONDS - now % SLICE_NANOSECONDS;
    return (int)min64(max64(remaining / (period + 1), FEWEST_WAITS), MOST_WAITS);
}

static void review(void)
{
    int64_t now = clock_nanoseconds();
    int slice = (int)(now / SLICE_NANOSECONDS % SLICES_PER_FRAME);
    int64_t period = (now - last_review.time) / max64(last_review.waits, 1);
    bool is_brisk = period < SLOWEST_PACED;
    if (last_review.slice < PACING_TRIALS && is_brisk) {
        frame[last_review.slice].nanoseconds += now - last_review.time;
        frame[last_review.slice].packets += (int64_t)(peers.packets_received - last_review.packets);
    }
    if (last_review.slice < PACING_TRIALS && slice >= PACING_TRIALS)
        chosen = pacing_choose(frame);
    int next = slice < PACING_TRIALS ? slice : chosen;
    brisk_run =
        is_brisk ? min64(brisk_run + last_review.waits, 16 * (int64_t)LEAST_RUN) : brisk_run / 2;
    bool may_gain = is_brisk && brisk_run >= LEAST_RUN &&
                    delays[next].turns < MOST_TURNS_PER_NANOSECOND * period;
    delay = delays[may_gain ? next : 0];
    waits_left = is_brisk ? waits_until_change(now, slice, period) : SLOW_WAITS;
    last_review = (struct review){now, peers.packets_received, slice, waits_left};
}

/* Ranks toss differently, so that sooner or later one delays and the other does not. */
static bool toss_coin(void)
{
    static uint32_t state;
    state = state * 1664525 + 2 * (uint32_t)job.rank + 1013904223;
    return state >> 31;
}

void pacing_take_turn(void)
{
    if (waits_left == 0)
        review();
    /* With no delay, the waits up to the next review need not come here. */
    pacing_countdown = delay.turns ? 0 : waits_left - 1;
    waits_left -= pacing_countdown + 1;
    bool is_due = !delay.only_after_miss || (pacing_has_missed && toss_coin());
    pacing_has_missed = false;
    for (int turns = is_due ? delay.turns : 0; turns > 0; turns--)
        __asm__ volatile("");
}
