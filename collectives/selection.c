/* The selection table, and the settings that override it. */
#include "collectives/selection.h"

#include "collectives/collectives.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/name_list.h"
#include "core/base/settings.h"

#include <limits.h>

#define ANYWHERE (ON_ONE_NODE | CROWDED | ON_NODES | APART)
#define ANY_RANKS INT_MAX
#define ANY_BYTES INT64_MAX
#define KIB INT64_C(1024)
#define OTHERWISE(algorithm)                                                                       \
    {                                                                                              \
        ANYWHERE, ANY_RANKS, ANY_BYTES, algorithm                                                  \
    }
#define RULES(...) ((const struct rule[]){__VA_ARGS__})

/* The first rule that holds wins. Bytes are one rank's: its vector, or its block for one other
 * rank. On a crowded node each dependent message costs a turn at the CPU, so few rounds win. */
// clang-format off
const struct rule *selection_rules[COLL_WITH_A_CHOICE] = {
    [COLL_BARRIER] = RULES(
        {ANYWHERE,    4,         ANY_BYTES, ALGORITHM_DIRECT},
        {CROWDED,     8,         ANY_BYTES, ALGORITHM_DIRECT},
        {CROWDED,     ANY_RANKS, ANY_BYTES, ALGORITHM_LINEAR},
        OTHERWISE(ALGORITHM_DOUBLING)),
    [COLL_BCAST] = RULES(
        {ANYWHERE,    2,         ANY_BYTES, ALGORITHM_LINEAR},
        {ANYWHERE,    3,         64 * KIB,  ALGORITHM_LINEAR},
        {ON_ONE_NODE, ANY_RANKS, 16 * KIB,  ALGORITHM_TREE},
        {ON_ONE_NODE | CROWDED, ANY_RANKS, 64 * KIB, ALGORITHM_LINEAR},
        {ON_ONE_NODE | CROWDED, ANY_RANKS, ANY_BYTES, ALGORITHM_SEGMENTS},
        {ANYWHERE,    ANY_RANKS, 64 * KIB,  ALGORITHM_TREE},
        {ANYWHERE,    32,        ANY_BYTES, ALGORITHM_RING},
        {ANYWHERE,    ANY_RANKS, 1024 * KIB, ALGORITHM_TREE},
        OTHERWISE(ALGORITHM_RING)),
    [COLL_GATHER] = RULES(
        {ON_ONE_NODE | CROWDED, 64, ANY_BYTES, ALGORITHM_LINEAR},
        {ANYWHERE,    8,         ANY_BYTES, ALGORITHM_LINEAR},
        {ANYWHERE,    ANY_RANKS, 1 * KIB,   ALGORITHM_TREE},
        OTHERWISE(ALGORITHM_LINEAR)),
    [COLL_SCATTER] = RULES(
        {ON_ONE_NODE | CROWDED, 64, ANY_BYTES, ALGORITHM_LINEAR},
        {ANYWHERE,    8,         ANY_BYTES, ALGORITHM_LINEAR},
        {ANYWHERE,    ANY_RANKS, 1 * KIB,   ALGORITHM_TREE},
        OTHERWISE(ALGORITHM_LINEAR)),
    [COLL_ALLGATHER] = RULES(
        {ANYWHERE,    4,         ANY_BYTES, ALGORITHM_DIRECT},
        {CROWDED,     32,        ANY_BYTES, ALGORITHM_DIRECT},
        {ANYWHERE,    ANY_RANKS, 4 * KIB,   ALGORITHM_BRUCK},
        OTHERWISE(ALGORITHM_RING)),
    [COLL_ALLTOALL] = RULES(
        {ANYWHERE,    4,         ANY_BYTES, ALGORITHM_DIRECT},
        {ON_ONE_NODE | CROWDED, 32, ANY_BYTES, ALGORITHM_DIRECT},
        {ON_NODES,    2048,      64,        ALGORITHM_NODES},
        {ANYWHERE,    16,        32 * KIB,  ALGORITHM_DIRECT},
        {ANYWHERE,    ANY_RANKS, 256,       ALGORITHM_BRUCK},
        {ANYWHERE,    ANY_RANKS, 32 * KIB,  ALGORITHM_DIRECT},
        OTHERWISE(ALGORITHM_PAIRWISE)),
    [COLL_REDUCE] = RULES(
        {ANYWHERE,    2,         ANY_BYTES, ALGORITHM_TREE},
        {CROWDED,     64,        8 * KIB,   ALGORITHM_LINEAR},
        {CROWDED,     ANY_RANKS, ANY_BYTES, ALGORITHM_TREE},
        {ANYWHERE,    ANY_RANKS, 32 * KIB,  ALGORITHM_TREE},
        OTHERWISE(ALGORITHM_HALVING)),
    [COLL_ALLREDUCE] = RULES(
        {ANYWHERE,    2,         32 * KIB,  ALGORITHM_DOUBLING},
        {ANYWHERE,    2,         ANY_BYTES, ALGORITHM_HALVING},
        {ANYWHERE,    4,         256,       ALGORITHM_DIRECT},
        {CROWDED,     5,         256,       ALGORITHM_DIRECT},
        {CROWDED,     ANY_RANKS, ANY_BYTES, ALGORITHM_LINEAR},
        {ANYWHERE,    ANY_RANKS, 4 * KIB,   ALGORITHM_DOUBLING},
        OTHERWISE(ALGORITHM_HALVING)),
    [COLL_REDUCE_SCATTER] = RULES(
        {ANYWHERE,    16,        ANY_BYTES, ALGORITHM_PAIRWISE},
        {ANYWHERE,    ANY_RANKS, 256,       ALGORITHM_TREE},
        OTHERWISE(ALGORITHM_PAIRWISE)),
    [COLL_SCAN] = RULES(
        {ANYWHERE,    3,         ANY_BYTES, ALGORITHM_CHAIN},
        {ANYWHERE,    ANY_RANKS, 2 * KIB,   ALGORITHM_DOUBLING},
        {CROWDED,     ANY_RANKS, ANY_BYTES, ALGORITHM_CHAIN},
        {ANYWHERE,    ANY_RANKS, 256 * KIB, ALGORITHM_DOUBLING},
        OTHERWISE(ALGORITHM_CHAIN)),
};
// clang-format on

bool selection_reduces_by_rank;

static const char *const collective_names[COLL_WITH_A_CHOICE] = {
    "barrier",  "bcast",  "gather",    "scatter",        "allgather",
    "alltoall", "reduce", "allreduce", "reduce_scatter", "scan",
};

static const char *const algorithm_names[ALGORITHMS] = {
    "",      "direct", "linear",   "tree",  "doubling", "halving",
    "bruck", "ring",   "pairwise", "chain", "nodes",    "segments",
};

/* A bit for each algorithm in the collective's rules. */
static unsigned algorithms_of(int collective)
{
    unsigned found = 0;
    for (const struct rule *rule = selection_rules[collective];; rule++) {
        found |= 1u << rule->algorithm;
        if (rule->shapes == ANYWHERE && rule->max_ranks == ANY_RANKS &&
            rule->max_bytes == ANY_BYTES)
            return found;
    }
}

static _Noreturn void refuse_choice(const char *choice, unsigned algorithms)
{
    char names[128] = "";
    for (int algorithm = 0, length = 0; algorithm < ALGORITHMS; algorithm++) {
        if (algorithms >> algorithm & 1)
            length += sprintf(names + length, " %s", algorithm_names[algorithm]);
    }
    if (algorithms)
        log_fatal("TERN_COLLECTIVES has \"%.60s\"; the algorithms are:%s", choice, names);
    log_fatal(
        "TERN_COLLECTIVES has \"%.60s\"; the collectives are barrier, bcast, gather, scatter, "
        "allgather, alltoall, reduce, allreduce, reduce_scatter and scan",
        choice);
}

/* `choice` is "collective=algorithm", or an algorithm for all collectives that have it. */
static void read_choice(const char *choice, enum algorithm *forced)
{
    const char *equals = strchr(choice, '=');
    size_t length = equals ? (size_t)(equals - choice) : 0;
    unsigned offered = 0;
    bool is_known = false;
    for (int collective = 0; collective < COLL_WITH_A_CHOICE; collective++) {
        const char *name = collective_names[collective];
        if (equals && (strlen(name) != length || strncasecmp(choice, name, length) != 0))
            continue;
        offered |= algorithms_of(collective);
        for (int algorithm = 1; algorithm < ALGORITHMS; algorithm++) {
            if (algorithms_of(collective) >> algorithm & 1 &&
                strcasecmp(equals ? equals + 1 : choice, algorithm_names[algorithm]) == 0) {
                forced[collective] = algorithm;
                is_known = true;
            }
        }
    }
    if (!is_known)
        refuse_choice(choice, offered);
}

static void force_algorithms(void)
{
    static struct rule only_rules[COLL_WITH_A_CHOICE];
    enum algorithm forced[COLL_WITH_A_CHOICE] = {0};
    char **choices = name_list_split(settings.collectives);
    for (char **choice = choices; *choice; choice++)
        read_choice(*choice, forced);
    free(choices);
    for (int collective = 0; collective < COLL_WITH_A_CHOICE; collective++) {
        if (forced[collective]) {
            only_rules[collective] = (struct rule)OTHERWISE(forced[collective]);
            selection_rules[collective] = &only_rules[collective];
        }
    }
}

void coll_set_up(void)
{
    force_algorithms();
    selection_reduces_by_rank = strcasecmp(settings.reduce_order, "ranks") == 0;
    if (!selection_reduces_by_rank && strcasecmp(settings.reduce_order, "nodes") != 0)
        log_fatal("TERN_REDUCE_ORDER is \"%.40s\"; it can be nodes or ranks",
                  settings.reduce_order);
}
