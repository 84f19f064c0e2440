/* Splits a communicator with one exchange. The parts are disjoint, so they share one context id. */
#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "services/construction.h"

enum {
    FEW_RANKS = 32 /* up to this, nothing is allocated for the exchange */
};

struct wish {
    uint64_t context; /* only rank 0's is used */
    int64_t color;
    int key;
    int rank;
};

static int compare_wishes(const void *left, const void *right)
{
    const struct wish *a = left;
    const struct wish *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static void sort_wishes(struct wish *wishes, int count)
{
    if (count > FEW_RANKS) {
        qsort(wishes, count, sizeof *wishes, compare_wishes);
        return;
    }
    for (int i = 1; i < count; i++) {
        struct wish wish = wishes[i];
        int place = i;
        for (; place > 0 && wishes[place - 1].key > wish.key; place--)
            wishes[place] = wishes[place - 1];
        wishes[place] = wish;
    }
}

static struct group *group_of_color(const struct group *whole, struct wish *wishes, int64_t color)
{
    int count = 0;
    for (int rank = 0; rank < whole->size; rank++)
        if (wishes[rank].color == color)
            wishes[count++] = wishes[rank];
    sort_wishes(wishes, count);
    int few[FEW_RANKS];
    int *members = count <= FEW_RANKS ? few : memory_zeroed(count, sizeof(int));
    for (int i = 0; i < count; i++)
        members[i] = group_peer_index(whole, wishes[i].rank);
    struct group *group = group_from_list(count ? members : NULL, count);
    if (members != few)
        free(members);
    return group_in_session(group, whole->session);
}

/* Learns from those that `comm` addresses which of them have this colour, and lowers `*context` to
 * the id that their rank 0 has minted. */
static int find_alike(struct comm *comm, const struct wish *own, uint64_t *context,
                      struct group **group)
{
    struct wish few[FEW_RANKS];
    int size = comm->remote_size;
    struct wish *wishes = size <= FEW_RANKS ? few : memory_resize(NULL, size, sizeof *own);
    int error = coll_allgather(own, sizeof *own, datatype_byte, wishes, sizeof *own, datatype_byte,
                               comm, COLL_BLOCKING);
    if (!error && own->color >= 0) {
        *context = wishes->context < *context ? wishes->context : *context;
        *group = group_of_color(comm->remote, wishes, own->color);
    }
    if (wishes != few)
        free(wishes);
    return error;
}

int comm_split_wide(struct comm *comm, int64_t color, int key, struct comm **part)
{
    struct wish own = {comm->rank == 0 ? context_mint() : 0, color, key, comm->rank};
    uint64_t context = UINT64_MAX;
    struct group *group = NULL;
    struct group *remote = NULL;
    bool is_inter = comm_is_inter(comm);
    int error = find_alike(is_inter ? comm->local : comm, &own, &context, &group);
    if (!error && is_inter)
        error = find_alike(comm, &own, &context, &remote);
    bool is_whole = group && (!is_inter || (remote && remote->size > 0));
    *part = is_whole ? comm_new_child(comm, group, remote, context) : NULL;
    if (group)
        object_release(&group->object);
    if (remote)
        object_release(&remote->object);
    return error;
}

int comm_split(struct comm *comm, int color, int key, struct comm **part)
{
    if (color < 0 && color != MPI_UNDEFINED)
        return error_raise(MPI_ERR_ARG, "color is %d; it must be MPI_UNDEFINED or not negative",
                           color);
    return comm_split_wide(comm, color, key, part);
}
