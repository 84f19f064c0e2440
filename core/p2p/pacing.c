/* Time is cut into frames, each of which starts by trying every delay for one slice, and then keeps
 * the one under which packets came fastest. The ranks of a node read the same clock, so they try
 * each delay together and make the same choice, though they exchange nothing. */
#include "core/p2p/pacing.h"

#include "core/base/clock.h"
#include "core/p2p/peer.h"

enum {
    SLICE_NANOSECONDS = 16384,
    SLICES_PER_FRAME = 128,
    WAITS_PER_REVIEW = 8,
    SLOWEST_PACED = 2 * MICROSECOND, /* between waits; a transfer means little beside more */
    EVEN = 100,                      /* gains are in percent */
    LEAST_GAIN = 106,
};

/* In turns of an empty loop, which take about a cycle each. */
static const int delays[PACING_TRIALS] = {0, 24, 48, 80, 128, 192, 280, 400, 580, 850};

int pacing_countdown;

static struct pacing_trial frame[PACING_TRIALS];
static int chosen;
static int delay;
static int waits_left; /* until the next review */

static struct {
    int64_t time;
    uint64_t packets;
    int slice;
} last_review;

static int64_t gain_of(const struct pacing_trial *trial, const struct pacing_trial *undelayed)
{
    if (!trial->nanoseconds || !undelayed->packets)
        return 0;
    return EVEN * trial->packets * undelayed->nanoseconds /
           (undelayed->packets * trial->nanoseconds);
}

/* A delay counts for the lesser of its last two gains, so that no stroke of luck chooses it. */
int pacing_choose(struct pacing_trial trials[PACING_TRIALS])
{
    int best = 0;
    int64_t best_gain = LEAST_GAIN - 1;
    for (int i = 1; i < PACING_TRIALS; i++) {
        int64_t gain = gain_of(&trials[i], &trials[0]);
        if (min64(gain, trials[i].last_gain) > best_gain) {
            best_gain = min64(gain, trials[i].last_gain);
            best = i;
        }
        trials[i] = (struct pacing_trial){.last_gain = gain};
    }
    trials[0] = (struct pacing_trial){0};
    return best;
}

static void review(void)
{
    int64_t now = clock_nanoseconds();
    int slice = (int)(now / SLICE_NANOSECONDS % SLICES_PER_FRAME);
    bool is_brisk = now - last_review.time < WAITS_PER_REVIEW * SLOWEST_PACED;
    if (last_review.slice < PACING_TRIALS && is_brisk) {
        frame[last_review.slice].nanoseconds += now - last_review.time;
        frame[last_review.slice].packets += (int64_t)(peers.packets_received - last_review.packets);
    }
    if (last_review.slice < PACING_TRIALS && slice >= PACING_TRIALS)
        chosen = pacing_choose(frame);
    delay = is_brisk ? delays[slice < PACING_TRIALS ? slice : chosen] : 0;
    last_review.time = now;
    last_review.packets = peers.packets_received;
    last_review.slice = slice;
    waits_left = WAITS_PER_REVIEW;
}

void pacing_take_turn(void)
{
    if (waits_left == 0)
        review();
    /* With no delay, the waits up to the next review need not come here. */
    pacing_countdown = delay ? 0 : waits_left - 1;
    waits_left -= pacing_countdown + 1;
    for (int turns = delay; turns > 0; turns--)
        __asm__ volatile("");
}
