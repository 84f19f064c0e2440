/* Groups, and the ways to make a communicator.
 * ranks: 1 2 5 */
#include "hints.h"

enum {
    MAX_RANKS = 64
};

static MPI_Group group_of(MPI_Comm comm)
{
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    return group;
}

/* Checks the members by their ranks in the world, and frees the group. */
static void check_group(MPI_Group group, const int *expected, int count)
{
    MPI_Group world = group_of(MPI_COMM_WORLD);
    int actual;
    MPI_Group_size(group, &actual);
    CHECK_EQUAL(actual, count);
    int own = MPI_UNDEFINED;
    for (int i = 0; i < count; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &actual);
        CHECK_EQUAL(actual, expected[i]);
        own = expected[i] == rank ? i : own;
    }
    MPI_Group_rank(group, &actual);
    CHECK_EQUAL(actual, own);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

/* Also sends through the communicator, and frees it. */
static void check_comm(MPI_Comm comm, const int *expected, int count)
{
    int members[MAX_RANKS];
    check_group(group_of(comm), expected, count);
    MPI_Allgather(&rank, 1, MPI_INT, members, 1, MPI_INT, comm);
    CHECK(memcmp(members, expected, count * sizeof(int)) == 0);
    MPI_Comm_free(&comm);
    CHECK(comm == MPI_COMM_NULL);
}

static int sequence(int *list, int first, int step)
{
    int count = 0;
    for (int value = first; value >= 0 && value < size; value += step)
        list[count++] = value;
    return count;
}

static int random_members(uint64_t *seed, int *list)
{
    sequence(list, 0, 1);
    for (int i = size - 1; i > 0; i--) {
        int other = random_below(seed, i + 1);
        int moved = list[i];
        list[i] = list[other];
        list[other] = moved;
    }
    return random_below(seed, size + 1);
}

static int filter(int *kept, const int *list, int count, const int *other, int other_count,
                  bool shared)
{
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        bool found = false;
        for (int j = 0; j < other_count; j++)
            found |= other[j] == list[i];
        if (found == shared)
            kept[kept_count++] = list[i];
    }
    return kept_count;
}

static void group_operations_equal_those_on_lists(void)
{
    MPI_Group world = group_of(MPI_COMM_WORLD);
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        int a[MAX_RANKS] = {0}, b[MAX_RANKS] = {0}, all[MAX_RANKS] = {0}, list[MAX_RANKS] = {0};
        int a_count = random_members(&seed, a);
        int b_count = random_members(&seed, b);
        MPI_Group first, second, result;
        MPI_Group_incl(world, a_count, a, &first);
        MPI_Group_incl(world, b_count, b, &second);
        MPI_Group_intersection(first, second, &result);
        check_group(result, list, filter(list, a, a_count, b, b_count, true));
        MPI_Group_difference(first, second, &result);
        check_group(result, list, filter(list, a, a_count, b, b_count, false));
        MPI_Group_union(first, second, &result);
        memcpy(list, a, sizeof a);
        check_group(result, list, a_count + filter(list + a_count, b, b_count, a, a_count, false));
        MPI_Group_excl(world, a_count, a, &result);
        check_group(result, list, filter(list, all, sequence(all, 0, 1), a, a_count, false));

        int relation;
        MPI_Group_compare(first, second, &relation);
        bool similar = a_count == b_count && filter(list, a, a_count, b, b_count, false) == 0;
        bool same = similar && memcmp(a, b, a_count * sizeof(int)) == 0;
        CHECK_EQUAL(relation, same ? MPI_IDENT : similar ? MPI_SIMILAR : MPI_UNEQUAL);
        check_group(first, a, a_count);
        check_group(second, b, b_count);
    }
    MPI_Group_free(&world);
}

static void ranges_run_in_both_directions(void)
{
    MPI_Group world = group_of(MPI_COMM_WORLD), result;
    int list[MAX_RANKS] = {0};
    MPI_Group_range_incl(world, 1, (int[][3]){{size - 1, 0, -2}}, &result);
    check_group(result, list, sequence(list, size - 1, -2));
    MPI_Group_range_excl(world, 1, (int[][3]){{0, size - 1, 2}}, &result);
    check_group(result, list, sequence(list, 1, 2));
    MPI_Group_free(&world);
}

static void splits_order_by_key_and_then_by_rank(void)
{
    MPI_Comm part;
    int list[MAX_RANKS] = {0};
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 7, &part);
    check_comm(part, list, sequence(list, rank % 2, 2));
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &part);
    check_comm(part, list, sequence(list, size - 1, -1));
    MPI_Comm_split(MPI_COMM_WORLD, rank ? 0 : MPI_UNDEFINED, 0, &part);
    if (rank)
        check_comm(part, list, sequence(list, 1, 1));
    else
        CHECK(part == MPI_COMM_NULL);
}

static void communicators_are_made_of_groups(void)
{
    int list[MAX_RANKS] = {0};
    int count = sequence(list, rank % 2, 2);
    MPI_Group world = group_of(MPI_COMM_WORLD), half;
    MPI_Group_incl(world, count, list, &half);
    MPI_Comm comm;
    MPI_Comm_create(MPI_COMM_WORLD, half, &comm);
    check_comm(comm, list, count);
    MPI_Comm_create_group(MPI_COMM_WORLD, half, 3, &comm);
    check_comm(comm, list, count);
    MPI_Comm_create(MPI_COMM_WORLD, MPI_GROUP_EMPTY, &comm);
    CHECK(comm == MPI_COMM_NULL);
    MPI_Group_free(&half);
    MPI_Group_free(&world);
}

static void a_shared_split_has_the_ranks_of_this_host(void)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    char own[MPI_MAX_PROCESSOR_NAME], first[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(own, &length);
    memcpy(first, own, length + 1);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, node);
    CHECK(strcmp(own, first) == 0);
    MPI_Comm_free(&node);
}

static void an_intercommunicator_is_copied_split_and_merged(void)
{
    SKIP_IF(size < 2, "needs two ranks");
    MPI_Comm half, inter, copy, part, merged;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 5, &inter);
    MPI_Request request;
    MPI_Comm_idup(inter, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(copy, 0, 0, &part);
    int relation;
    MPI_Comm_compare(inter, part, &relation);
    CHECK_EQUAL(relation, MPI_CONGRUENT);
    int list[MAX_RANKS] = {0};
    MPI_Group remote;
    MPI_Comm_remote_group(part, &remote);
    check_group(remote, list, sequence(list, 1 - rank % 2, 2));
    MPI_Intercomm_merge(part, rank % 2 == 0, &merged);
    int odd = sequence(list, 1, 2);
    check_comm(merged, list, odd + sequence(list + odd, 0, 2));
    MPI_Comm_free(&part);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void a_freed_communicator_still_completes_its_requests(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    int value = -1;
    MPI_Request requests[2];
    MPI_Irecv(&value, 1, MPI_INT, (rank + 1) % size, 0, comm, &requests[0]);
    MPI_Issend(&rank, 1, MPI_INT, (rank + size - 1) % size, 0, comm, &requests[1]);
    MPI_Comm_free(&comm);
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
    CHECK_EQUAL(value, (rank + 1) % size);
}

static void bad_arguments_give_their_classes(void)
{
    expect_errors();
    MPI_Group world = group_of(MPI_COMM_WORLD), group;
    MPI_Comm comm = MPI_COMM_WORLD;
    int value;
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK(comm == MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Comm_size(MPI_COMM_NULL, &value), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Comm_rank(MPI_COMM_WORLD, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Comm_remote_size(MPI_COMM_WORLD, &value), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Comm_split(MPI_COMM_WORLD, -5, 0, &comm), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Comm_create(MPI_COMM_SELF, MPI_GROUP_NULL, &comm), MPI_ERR_GROUP);
    CHECK_ERROR(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, 0, 0, &comm), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_incl(world, 1, &size, &group), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_excl(world, 2, (int[]){0, 0}, &group), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_range_incl(world, 1, (int[][3]){{0, 0, 0}}, &group), MPI_ERR_ARG);
    CHECK_CAUSE(MPI_Group_range_incl(world, 1, NULL, &group), MPI_ERR_ARG, "ranges is a null");
    CHECK_ERROR(MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, 0, -1, &comm), MPI_ERR_TAG);
    char long_tag[MPI_MAX_STRINGTAG_LEN + 2] = "";
    memset(long_tag, 'x', sizeof long_tag - 1);
    CHECK_CAUSE(
        MPI_Comm_create_from_group(world, long_tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
        MPI_ERR_ARG, "stringtag is longer");
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    CHECK_ERROR(MPI_Barrier(stale), MPI_ERR_COMM);
    MPI_Group_free(&world);
}

static void hints_are_kept_but_not_copied(void)
{
    MPI_Info info = info_with("mpi_assert_no_any_tag", "true");
    MPI_Comm comm;
    MPI_Comm copy;
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "cuda");
    MPI_Comm_set_info(comm, info);
    MPI_Info_free(&info);
    MPI_Comm_get_info(comm, &info);
    CHECK_INFO(info, "mpi_assert_no_any_tag", "true");
    CHECK_INFO(info, "mpi_assert_no_any_source", "false");
    CHECK_INFO(info, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");
    MPI_Info_free(&info);
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_get_info(copy, &info);
    CHECK_INFO(info, "mpi_assert_no_any_tag", "false");
    MPI_Info_free(&info);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

static int join(MPI_Group local, MPI_Group remote)
{
    return MPI_Intercomm_create_from_groups(local, 0, remote, 0, "sides", MPI_INFO_NULL,
                                            MPI_ERRORS_RETURN, &(MPI_Comm){0});
}

static void two_groups_form_an_intercommunicator(void)
{
    SKIP_IF(size < 2, "needs two ranks");
    MPI_Group all;
    MPI_Group sides[2];
    MPI_Comm inter;
    MPI_Comm narrowed;
    int answer;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &(int){0}, &sides[0]);
    MPI_Group_excl(all, 1, &(int){0}, &sides[1]);
    MPI_Intercomm_create_from_groups(sides[rank > 0], 0, sides[rank == 0], 0, "sides",
                                     MPI_INFO_NULL, MPI_ERRORS_RETURN, &inter);
    MPI_Comm_test_inter(inter, &answer);
    CHECK(answer);
    MPI_Comm_compare(inter, MPI_COMM_WORLD, &answer);
    CHECK_EQUAL(answer, MPI_UNEQUAL);
    MPI_Comm_compare(inter, inter, &answer);
    CHECK_EQUAL(answer, MPI_IDENT);
    MPI_Comm_create(inter, sides[rank > 0], &narrowed);
    MPI_Allreduce(&(int){1}, &answer, 1, MPI_INT, MPI_SUM, narrowed);
    CHECK_EQUAL(answer, rank == 0 ? size - 1 : 1);
    CHECK_ERROR(MPI_Comm_create(inter, all, &(MPI_Comm){0}), MPI_ERR_GROUP);
    CHECK_ERROR(MPI_Scan(&rank, &answer, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM);
    CHECK_CAUSE(MPI_Comm_create_group(inter, all, 0, &(MPI_Comm){0}), MPI_ERR_COMM,
                "must not be an intercommunicator");
    CHECK_ERROR(
        MPI_Comm_split_type(inter, MPI_COMM_TYPE_HW_UNGUIDED, 0, MPI_INFO_NULL, &(MPI_Comm){0}),
        MPI_ERR_COMM);
    CHECK_CAUSE(join(sides[rank == 0], sides[rank > 0]), MPI_ERR_GROUP, "not in local_group");
    expect_errors();
    CHECK_ERROR(MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_NULL, 0, 0, &(MPI_Comm){0}),
                MPI_ERR_COMM);
    MPI_Comm_free(&narrowed);
    MPI_Comm_free(&inter);
    MPI_Group_free(&sides[0]);
    MPI_Group_free(&sides[1]);
    MPI_Group_free(&all);
}

/* Rank 2 is in both, and so calls twice. */
static void groups_that_overlap_form_no_intercommunicator(void)
{
    SKIP_IF(size < 3, "needs three ranks");
    MPI_Group world = group_of(MPI_COMM_WORLD);
    MPI_Group sides[2];
    for (int side = 0; side < 2; side++)
        MPI_Group_incl(world, 2, (int[]){side, 2}, &sides[side]);
    for (int side = 0; side < 2; side++) {
        if (rank == side || rank == 2)
            CHECK_CAUSE(join(sides[side], sides[!side]), MPI_ERR_COMM, "in the local one too");
    }
    MPI_Group_free(&sides[0]);
    MPI_Group_free(&sides[1]);
    MPI_Group_free(&world);
}

/* Rank 0 starts only when the others have both copies under way. */
static void two_copies_under_way_stay_apart(void)
{
    MPI_Comm gate;
    MPI_Comm copies[2];
    MPI_Request requests[2];
    MPI_Comm_dup(MPI_COMM_WORLD, &gate);
    if (rank == 0)
        MPI_Barrier(gate);
    for (int i = 0; i < 2; i++)
        MPI_Comm_idup(MPI_COMM_WORLD, &copies[i], &requests[i]);
    if (rank > 0)
        MPI_Barrier(gate);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    const int numbers[] = {0, 1};
    for (int i = 0; i < 2; i++)
        MPI_Isend(&numbers[i], 1, MPI_INT, (rank + 1) % size, 0, copies[i], &requests[i]);
    for (int i = 1; i >= 0; i--) {
        int number;
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, 0, copies[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
        MPI_Comm_free(&copies[i]);
    }
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    MPI_Comm_free(&gate);
}

static void freeing_a_communicator_gives_its_buffer_back(void)
{
    enum {
        BYTES = 100 * 1000
    };
    static char buffer[BYTES + MPI_BSEND_OVERHEAD], sent[BYTES], received[BYTES];
    MPI_Comm comm;
    MPI_Request request;
    memset(sent, 'm', BYTES);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_attach_buffer(comm, buffer, sizeof buffer);
    MPI_Irecv(received, BYTES, MPI_CHAR, MPI_ANY_SOURCE, 0, comm, &request);
    MPI_Bsend(sent, BYTES, MPI_CHAR, (rank + 1) % size, 0, comm);
    MPI_Comm_free(&comm);
    memset(buffer, 0, sizeof buffer);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(memcmp(sent, received, BYTES) == 0);
}

RUN_TESTS(TEST(group_operations_equal_those_on_lists), TEST(ranges_run_in_both_directions),
          TEST(splits_order_by_key_and_then_by_rank), TEST(communicators_are_made_of_groups),
          TEST(a_shared_split_has_the_ranks_of_this_host),
          TEST(an_intercommunicator_is_copied_split_and_merged),
          TEST(a_freed_communicator_still_completes_its_requests),
          TEST(bad_arguments_give_their_classes), TEST(hints_are_kept_but_not_copied),
          TEST(two_groups_form_an_intercommunicator),
          TEST(groups_that_overlap_form_no_intercommunicator),
          TEST(two_copies_under_way_stay_apart), TEST(freeing_a_communicator_gives_its_buffer_back))
