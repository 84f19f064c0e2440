/* Makes groups of groups. */
#include "services/groups.h"

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/job/job.h"

struct group *group_give(struct group *group)
{
    object_hand_out(&group->object);
    object_release(&group->object);
    return group;
}

int group_size(struct group *group, int *size)
{
    *size = group->size;
    return MPI_SUCCESS;
}

int group_rank(struct group *group, int *rank)
{
    *rank = group->rank;
    return MPI_SUCCESS;
}

int group_compare(struct group *first, struct group *second, int *result)
{
    *result = group_relation(first, second);
    return MPI_SUCCESS;
}

int group_free(struct group **group)
{
    object_take_back(&(*group)->object);
    *group = NULL;
    return MPI_SUCCESS;
}

static int check_rank(const struct group *group, int64_t rank)
{
    if (rank < 0 || rank >= group->size)
        return error_raise(MPI_ERR_RANK, "rank %d is not in the group, whose size is %d", (int)rank,
                           group->size);
    return MPI_SUCCESS;
}

int group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                          int *translated)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL)
            TRY(check_rank(from, ranks[i]));
    for (int i = 0; i < count; i++)
        translated[i] = ranks[i] == MPI_PROC_NULL
                            ? MPI_PROC_NULL
                            : group_rank_of(to, group_peer_index(from, ranks[i]));
    return MPI_SUCCESS;
}

/* Lists the members of `group` that `other` has, or that it lacks. Returns their number. */
static int filter(const struct group *group, struct group *other, bool shared, int *members)
{
    int count = 0;
    for (int rank = 0; rank < group->size; rank++) {
        int peer_index = group_peer_index(group, rank);
        if ((group_rank_of(other, peer_index) != MPI_UNDEFINED) == shared)
            members[count++] = peer_index;
    }
    return count;
}

static struct group *take_list(int *members, int count, struct session *session)
{
    struct group *group = group_in_session(group_from_list(members, count), session);
    free(members);
    return group;
}

struct group *group_join(struct group *first, struct group *second)
{
    int *members = memory_zeroed((size_t)first->size + second->size, sizeof(int));
    int count = filter(first, first, true, members);
    count += filter(second, first, false, members + count);
    return take_list(members, count, first->size ? first->session : second->session);
}

int group_union(struct group *first, struct group *second, struct group **result)
{
    *result = group_give(group_join(first, second));
    return MPI_SUCCESS;
}

static struct group *filtered(struct group *group, struct group *other, bool shared)
{
    int *members = memory_zeroed(group->size, sizeof(int));
    return group_give(take_list(members, filter(group, other, shared, members), group->session));
}

int group_intersection(struct group *first, struct group *second, struct group **result)
{
    *result = filtered(first, second, true);
    return MPI_SUCCESS;
}

int group_difference(struct group *first, struct group *second, struct group **result)
{
    *result = filtered(first, second, false);
    return MPI_SUCCESS;
}

/* Ranks as they are named, each at most once. */
struct choice {
    const struct group *group;
    bool *chosen;
    int *members;
    int count;
};

static struct choice begin_choice(const struct group *group)
{
    return (struct choice){group, memory_zeroed(group->size, sizeof(bool)),
                           memory_zeroed(group->size, sizeof(int)), 0};
}

static int choose(struct choice *choice, int64_t rank, int error_if_repeated)
{
    TRY(check_rank(choice->group, rank));
    if (choice->chosen[rank])
        return error_raise(error_if_repeated, "rank %d is named twice", (int)rank);
    choice->chosen[rank] = true;
    choice->members[choice->count++] = group_peer_index(choice->group, (int)rank);
    return MPI_SUCCESS;
}

static int end_choice(struct choice *choice, enum selection selection, int error,
                      struct group **result)
{
    const struct group *group = choice->group;
    if (selection == SELECT_OTHERS) {
        choice->count = 0;
        for (int rank = 0; rank < group->size; rank++)
            if (!choice->chosen[rank])
                choice->members[choice->count++] = group_peer_index(group, rank);
    }
    free(choice->chosen);
    if (error)
        free(choice->members);
    else
        *result = group_give(take_list(choice->members, choice->count, group->session));
    return error;
}

int group_select(enum selection selection, struct group *group, int count, const int *ranks,
                 struct group **result)
{
    struct choice choice = begin_choice(group);
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; i++)
        error = choose(&choice, ranks[i], MPI_ERR_RANK);
    return end_choice(&choice, selection, error, result);
}

static int choose_range(struct choice *choice, int first, int last, int stride)
{
    if (stride == 0 || (stride > 0 ? first > last : first < last))
        return error_raise(MPI_ERR_ARG, "steps of %d do not lead from %d to %d", stride, first,
                           last);
    for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride)
        TRY(choose(choice, rank, MPI_ERR_ARG));
    return MPI_SUCCESS;
}

int group_select_ranges(enum selection selection, struct group *group, int count, int ranges[][3],
                        struct group **result)
{
    if (count > 0 && !ranges)
        return error_raise(MPI_ERR_ARG, "ranges is a null pointer");
    struct choice choice = begin_choice(group);
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; i++)
        error = choose_range(&choice, ranges[i][0], ranges[i][1], ranges[i][2]);
    return end_choice(&choice, selection, error, result);
}

bool group_is_of_this_job(const struct group *group)
{
    for (int rank = 0; rank < group->size; rank++)
        if (group_peer_index(group, rank) >= job.size)
            return false;
    return true;
}
