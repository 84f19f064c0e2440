/* Spawned jobs, ports and sockets, and communicators that span jobs.
 * ranks: 1 3 */
#include "harness.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LARGE = 100 * 1000
};

static char program[4096];

static MPI_Comm spawn(const char *role, int count, int root, MPI_Comm comm)
{
    MPI_Comm children;
    MPI_Comm_spawn(program, (char *[]){"--child", (char *)role, NULL}, count, MPI_INFO_NULL, root,
                   comm, &children, MPI_ERRCODES_IGNORE);
    return children;
}

/* Every pair exchanges data, and a large message goes to all. */
static void exercise(MPI_Comm comm, int expected_size)
{
    int own;
    int count;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &count);
    CHECK_EQUAL(count, expected_size);
    int *sent = calloc(LARGE, sizeof(int));
    int *received = calloc(LARGE, sizeof(int));
    for (int other = 0; other < count; other++)
        sent[other] = 100 * own + other;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, comm);
    for (int other = 0; other < count; other++)
        CHECK_EQUAL(received[other], 100 * other + own);
    for (int i = 0; i < LARGE; i++)
        sent[i] = i + own;
    MPI_Allreduce(sent, received, LARGE, MPI_INT, MPI_SUM, comm);
    for (int i = 0; i < LARGE; i++)
        CHECK_EQUAL(received[i], count * i + count * (count - 1) / 2);
    free(sent);
    free(received);
}

static void merge_exercise_and_disconnect(MPI_Comm *inter, bool high)
{
    int local;
    int remote;
    int own;
    int merged_rank;
    MPI_Comm merged;
    MPI_Comm_size(*inter, &local);
    MPI_Comm_remote_size(*inter, &remote);
    MPI_Comm_rank(*inter, &own);
    MPI_Intercomm_merge(*inter, high, &merged);
    MPI_Comm_disconnect(inter);
    CHECK(*inter == MPI_COMM_NULL);
    MPI_Comm_rank(merged, &merged_rank);
    CHECK_EQUAL(merged_rank, high ? remote + own : own);
    exercise(merged, local + remote);
    MPI_Comm_disconnect(&merged);
}

static void parents_and_children_merge(void)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
    MPI_Comm children = spawn("merge", 2, size - 1, MPI_COMM_WORLD);
    merge_exercise_and_disconnect(&children, false);
}

static void child_merges(MPI_Comm parent)
{
    merge_exercise_and_disconnect(&parent, true);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

/* Only rank 0 spawns, so the others first hear of the children from MPI_Intercomm_create. */
static void bystanders_meet_the_children(void)
{
    MPI_Comm bridge = rank == 0 ? spawn("bridge", 2, 0, MPI_COMM_SELF) : MPI_COMM_NULL;
    MPI_Comm all;
    MPI_Intercomm_create(MPI_COMM_WORLD, 0, bridge, 0, 5, &all);
    merge_exercise_and_disconnect(&all, false);
    if (rank == 0)
        MPI_Comm_disconnect(&bridge);
}

static void child_crosses_bridge(MPI_Comm parent)
{
    MPI_Comm all;
    MPI_Intercomm_create(MPI_COMM_WORLD, 0, parent, 0, 5, &all);
    merge_exercise_and_disconnect(&all, true);
    MPI_Comm_disconnect(&parent);
}

static void count_in_a_window(MPI_Comm comm, int own, int count)
{
    int *counter;
    int before;
    MPI_Win window;
    MPI_Win_allocate(sizeof *counter, 1, MPI_INFO_NULL, comm, &counter, &window);
    *counter = 0;
    MPI_Barrier(comm);
    MPI_Win_lock_all(0, window);
    for (int target = 0; target < count; target++) {
        MPI_Fetch_and_op(&(int){own + 1}, &before, MPI_INT, target, 0, MPI_SUM, window);
        MPI_Win_flush(target, window);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_fence(0, window);
    CHECK_EQUAL(*counter, count * (count + 1) / 2);
    MPI_Win_free(&window);
}

static void interleave_in_a_file(MPI_Comm comm, int own, int count)
{
    enum {
        PIECES = 1000
    };
    char path[512];
    const char *directory = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/tern-io-XXXXXX", directory ? directory : "/tmp");
    if (own == 0)
        CHECK_EQUAL(close(mkstemp(path)), 0);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, comm);
    MPI_File file;
    MPI_Datatype spaced;
    int values[PIECES];
    MPI_Type_create_resized(MPI_INT, 0, count * (MPI_Aint)sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    CHECK_ERROR(
        MPI_File_open(comm, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file),
        MPI_SUCCESS);
    MPI_File_set_view(file, own * (MPI_Offset)sizeof(int), MPI_INT, spaced, "native",
                      MPI_INFO_NULL);
    for (int i = 0; i < PIECES; i++)
        values[i] = i * count + own;
    MPI_File_write_all(file, values, PIECES, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_all(file, values, PIECES, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < PIECES; i++)
        CHECK_EQUAL(values[i], i);
    MPI_File_close(&file);
    MPI_Type_free(&spaced);
}

static void split_by_host(MPI_Comm comm, int count)
{
    char own[MPI_MAX_PROCESSOR_NAME] = "";
    char(*hosts)[sizeof own] = calloc(count, sizeof own);
    MPI_Get_processor_name(own, &(int){0});
    MPI_Allgather(own, sizeof own, MPI_CHAR, hosts, sizeof own, MPI_CHAR, comm);
    int expected = 0;
    for (int other = 0; other < count; other++)
        expected += strcmp(hosts[other], own) == 0;
    free(hosts);
    MPI_Comm node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count);
    CHECK_EQUAL(count, expected);
    MPI_Comm_free(&node);
}

static void share_memory_and_a_file(MPI_Comm inter, bool high)
{
    MPI_Comm merged;
    int own;
    int count;
    MPI_Intercomm_merge(inter, high, &merged);
    MPI_Comm_rank(merged, &own);
    MPI_Comm_size(merged, &count);
    split_by_host(merged, count);
    count_in_a_window(merged, own, count);
    interleave_in_a_file(merged, own, count);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
}

static void windows_and_files_span_jobs(void)
{
    share_memory_and_a_file(spawn("share", 2, 0, MPI_COMM_WORLD), false);
}

static void spawn_together(MPI_Comm inter, bool high)
{
    MPI_Comm merged;
    MPI_Intercomm_merge(inter, high, &merged);
    int count;
    MPI_Comm_size(merged, &count);
    MPI_Comm third = spawn("merge", 1, count - 1, merged);
    merge_exercise_and_disconnect(&third, false);
    /* The first two jobs stay connected, until MPI_Finalize. */
    MPI_Comm_free(&merged);
    MPI_Comm_free(&inter);
}

static void three_jobs_share_a_communicator(void)
{
    spawn_together(spawn("grow", 1, 0, MPI_COMM_WORLD), false);
}

static void programs_get_their_own_arguments_and_counts(void)
{
    MPI_Info soft;
    MPI_Info_create(&soft);
    MPI_Info_set(soft, "soft", "1, 8:0:-3, 100");
    char **arguments[] = {(char *[]){"--child", "tell", ":", NULL},
                          (char *[]){"--child", "tell", "-n two words", NULL}};
    int codes[5];
    MPI_Comm children;
    MPI_Comm_spawn_multiple(2, (char *[]){program, program}, arguments, (int[]){4, 1},
                            (MPI_Info[]){soft, MPI_INFO_NULL}, 0, MPI_COMM_WORLD, &children, codes);
    const int expected_codes[] = {MPI_SUCCESS, MPI_SUCCESS, MPI_ERR_SPAWN, MPI_ERR_SPAWN,
                                  MPI_SUCCESS};
    for (int i = 0; i < 5; i++)
        CHECK_ERROR(codes[i], expected_codes[i]);
    char told[3][32];
    MPI_Allgather(NULL, 0, MPI_CHAR, told, sizeof *told, MPI_CHAR, children);
    CHECK(strcmp(told[0], "0 :") == 0 && strcmp(told[1], "0 :") == 0);
    CHECK(strcmp(told[2], "1 -n two words") == 0);
    MPI_Comm_disconnect(&children);
    MPI_Info_free(&soft);
}

static void child_tells(MPI_Comm parent, const char *argument)
{
    int *appnum;
    int found;
    char text[32] = "";
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
    snprintf(text, sizeof text, "%d %s", *appnum, argument);
    MPI_Allgather(text, sizeof text, MPI_CHAR, NULL, 0, MPI_CHAR, parent);
    MPI_Comm_disconnect(&parent);
}

static void check_refusal(const char *command, const char *key, const char *value, int class,
                          const char *cause)
{
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, key, value);
    MPI_Comm children;
    int codes[2] = {0};
    int error =
        MPI_Comm_spawn(command, MPI_ARGV_NULL, 2, hints, 0, MPI_COMM_WORLD, &children, codes);
    CHECK_CAUSE(error, class, cause);
    CHECK_ERROR(codes[1], MPI_ERR_SPAWN);
    CHECK(children == MPI_COMM_NULL);
    MPI_Info_free(&hints);
}

static void a_failed_spawn_tells_every_rank_why(void)
{
    expect_errors();
    check_refusal("./absent", "file", "ignored", MPI_ERR_SPAWN, "cannot run ./absent");
    check_refusal("true", "file", "ignored", MPI_ERR_SPAWN, "without calling MPI_Init");
    check_refusal("false", "file", "ignored", MPI_ERR_SPAWN, "exited with status 1");
    check_refusal(program, "wdir", "/absent", MPI_ERR_SPAWN, "cannot enter the directory /absent");
    check_refusal(program, "host", "-x;", MPI_ERR_SPAWN, "is not a host name");
    check_refusal(program, "soft", "3:9", MPI_ERR_SPAWN, "allows no count");
    check_refusal(program, "soft", "1:x", MPI_ERR_INFO_VALUE, "takes a list");
    check_refusal(program, "soft", "0", MPI_ERR_SPAWN, "leaves no process to start");
    check_refusal(NULL, "file", "ignored", MPI_ERR_ARG, "the command is a null pointer");
}

static void ranks_of_one_job_meet_at_a_port(void)
{
    SKIP_IF(size < 2, "needs two ranks");
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm side;
    MPI_Comm inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &side);
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    (rank == 0 ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, side, &inter);
    merge_exercise_and_disconnect(&inter, rank > 0);
    if (rank == 0)
        MPI_Close_port(port);
    MPI_Comm_free(&side);
}

static void a_port_that_does_not_answer_is_an_error(void)
{
    expect_errors();
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm inter;
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "timeout", " 1 ");
    MPI_Open_port(MPI_INFO_NULL, port);
    CHECK_ERROR(MPI_Comm_connect(port, hints, 0, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
    CHECK_ERROR(MPI_Comm_connect("tern:", hints, 0, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
    CHECK_ERROR(MPI_Comm_connect(port, hints, size, MPI_COMM_WORLD, &inter), MPI_ERR_ROOT);
    MPI_Info_set(hints, "timeout", "soon");
    CHECK_CAUSE(MPI_Comm_connect(port, hints, 0, MPI_COMM_WORLD, &inter), MPI_ERR_INFO_VALUE,
                "whole seconds");
    CHECK_ERROR(MPI_Close_port(port), MPI_SUCCESS);
    CHECK_ERROR(MPI_Close_port(port), MPI_ERR_PORT);
    CHECK_ERROR(MPI_Comm_accept(port, hints, 0, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
    MPI_Info_free(&hints);
}

/* The child inherits nothing, so the two ends find each other by an abstract socket's name. */
static int socket_at(int pid, bool listens)
{
    struct sockaddr_un address = {AF_UNIX, ""};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "dynamic-test-%d", pid);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listens)
        CHECK(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 1) == 0);
    else
        CHECK(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

static void join_and_use_the_socket_again(int fd, bool high)
{
    MPI_Comm inter;
    char letter;
    MPI_Comm_join(fd, &inter);
    CHECK(write(fd, "x", 1) == 1 && read(fd, &letter, 1) == 1 && letter == 'x');
    merge_exercise_and_disconnect(&inter, high);
    close(fd);
}

static void two_jobs_join_over_a_socket(void)
{
    if (rank > 0)
        return;
    char host[256] = "";
    char pid[16];
    gethostname(host, sizeof host - 1);
    snprintf(pid, sizeof pid, "%d", getpid());
    int listener = socket_at(getpid(), true);
    MPI_Info hints;
    MPI_Comm child;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "host", host);
    MPI_Comm_spawn(program, (char *[]){"--child", "join", pid, NULL}, 1, hints, 0, MPI_COMM_SELF,
                   &child, MPI_ERRCODES_IGNORE);
    merge_exercise_and_disconnect(&child, false); /* so that the two meet for a second time */
    join_and_use_the_socket_again(accept(listener, NULL, NULL), false);
    close(listener);
    MPI_Info_free(&hints);
}

static int spawn_programs(int count, const int *maxprocs, MPI_Info hints)
{
    return MPI_Comm_spawn_multiple(count, (char *[]){program}, MPI_ARGVS_NULL, maxprocs, &hints, 0,
                                   MPI_COMM_WORLD, &(MPI_Comm){0}, MPI_ERRCODES_IGNORE);
}

static void impossible_orders_are_refused_on_every_rank(void)
{
    expect_errors();
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info stale = hints;
    MPI_Info_free(&hints);
    CHECK_CAUSE(spawn_programs(0, (int[]){1}, MPI_INFO_NULL), MPI_ERR_ARG, "count is 0");
    CHECK_CAUSE(spawn_programs(1, NULL, MPI_INFO_NULL), MPI_ERR_ARG, "null pointer");
    CHECK_CAUSE(spawn_programs(1, (int[]){-1}, MPI_INFO_NULL), MPI_ERR_ARG, "maxprocs is -1");
    CHECK_CAUSE(spawn_programs(1, (int[]){1}, stale), MPI_ERR_INFO, "has been freed");
    CHECK_ERROR(MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, stale, 0, MPI_COMM_WORLD, &(MPI_Comm){0},
                               MPI_ERRCODES_IGNORE),
                MPI_ERR_INFO);
    CHECK_ERROR(MPI_Comm_connect("port", stale, 0, MPI_COMM_WORLD, &(MPI_Comm){0}), MPI_ERR_INFO);
    CHECK_ERROR(MPI_Comm_accept(NULL, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &(MPI_Comm){0}),
                MPI_ERR_PORT);
    CHECK_CAUSE(MPI_Comm_disconnect(&(MPI_Comm){MPI_COMM_WORLD}), MPI_ERR_COMM, "cannot be freed");
}

/* The other end says this much, and then nothing more. */
static int join_one_who_says(const void *words, size_t bytes)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(write(ends[1], words, bytes) == (ssize_t)bytes && shutdown(ends[1], SHUT_WR) == 0);
    int error = MPI_Comm_join(ends[0], &(MPI_Comm){0});
    close(ends[0]);
    close(ends[1]);
    return error;
}

static void a_join_needs_a_partner_that_joins(void)
{
    expect_errors();
    const char unread[] = "what the program should have read";
    const struct {
        char protocol[8];
        int64_t bytes;
    } header_alone = {"tern 1", 32};
    CHECK_CAUSE(join_one_who_says("", 0), MPI_ERR_ARG, "cannot talk to the other job");
    CHECK_CAUSE(join_one_who_says(unread, sizeof unread), MPI_ERR_ARG, "data that was not read");
    CHECK_CAUSE(join_one_who_says(&header_alone, sizeof header_alone), MPI_ERR_ARG, "cannot talk");
}

static int be_child(char **words)
{
    MPI_Comm parent;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&parent);
    current_test = words[0];
    if (strcmp(words[0], "merge") == 0) {
        child_merges(parent);
    } else if (strcmp(words[0], "bridge") == 0) {
        child_crosses_bridge(parent);
    } else if (strcmp(words[0], "share") == 0) {
        share_memory_and_a_file(parent, true);
    } else if (strcmp(words[0], "grow") == 0) {
        spawn_together(parent, true);
    } else if (strcmp(words[0], "tell") == 0) {
        child_tells(parent, words[1]);
    } else {
        merge_exercise_and_disconnect(&parent, true);
        join_and_use_the_socket_again(socket_at((int)strtol(words[1], NULL, 10), false), true);
    }
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return 1;
    if (argc > 2 && strcmp(argv[1], "--child") == 0)
        return be_child(argv + 2);
    const struct test tests[] = {
        TEST(parents_and_children_merge),
        TEST(bystanders_meet_the_children),
        TEST(three_jobs_share_a_communicator),
        TEST(windows_and_files_span_jobs),
        TEST(programs_get_their_own_arguments_and_counts),
        TEST(a_failed_spawn_tells_every_rank_why),
        TEST(ranks_of_one_job_meet_at_a_port),
        TEST(a_port_that_does_not_answer_is_an_error),
        TEST(two_jobs_join_over_a_socket),
        TEST(impossible_orders_are_refused_on_every_rank),
        TEST(a_join_needs_a_partner_that_joins),
    };
    return run_tests(tests, sizeof tests / sizeof *tests, argc, argv);
}
