/* The root opens a port and runs mpiexec; the children call that port in MPI_Init. */
#include "services/dynamic/spawn.h"

#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/job/family.h"
#include "core/job/initial_handler.h"
#include "core/job/job.h"
#include "services/dynamic/connect.h"
#include "services/dynamic/offspring.h"
#include "services/dynamic/ports.h"
#include "services/lifecycle.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* The root's arguments. */
struct order {
    int count;
    char *const *commands;
    char **const *argvs;
    const int *maxprocs;
    const MPI_Info *hints;
};

/* For the error codes. */
struct share {
    int asked;
    int started;
};

struct word_list {
    char **items; /* from malloc, as is each; ends with NULL */
    int count;
};

static void add_word(struct word_list *list, const char *word)
{
    list->items = memory_resize(list->items, list->count + 2, sizeof(char *));
    list->items[list->count++] = memory_string(word ? word : "");
    list->items[list->count] = NULL;
}

static void add_number(struct word_list *list, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    add_word(list, text);
}

/* Reads "a", "a:b" or "a:b:step" and what follows it. Returns NULL if there is no such thing. */
static const char *read_range(const char *text, int64_t range[3])
{
    for (int i = 0; i < 3; i++) {
        char *end;
        range[i] = strtoll(text, &end, 10);
        if (end == text || range[i] < INT_MIN || range[i] > INT_MAX)
            return NULL;
        text = end + strspn(end, " \t\r\n");
        if (*text == ':' && i < 2) {
            text++;
            continue;
        }
        if (i < 2)
            range[2] = 1;
        if (i < 1)
            range[1] = range[0];
        break;
    }
    return range[2] != 0 && (!*text || *text == ',') ? text : NULL;
}

/* A host takes any number of ranks, so the most that the key "soft" allows can always start. */
static int choose_soft_count(const char *soft, int most, int *count)
{
    *count = -1;
    const char *rest = soft;
    do {
        int64_t range[3];
        if (!(rest = read_range(rest, range)))
            return error_raise(MPI_ERR_INFO_VALUE,
                               "soft is \"%.40s\"; it takes a list such as 1,2:10:2", soft);
        int64_t step = llabs(range[2]);
        int64_t least = range[2] > 0 ? range[0] : range[1];
        int64_t limit = min64(range[2] > 0 ? range[1] : range[0], most);
        int64_t largest = limit - ((limit - range[0]) % step + step) % step;
        if (largest >= least && largest > *count)
            *count = (int)largest;
    } while (*rest++);
    if (*count < 0)
        return error_raise(MPI_ERR_SPAWN, "soft is \"%.40s\", which allows no count from 0 to %d",
                           soft, most);
    return MPI_SUCCESS;
}

static int add_program(struct word_list *words, const struct order *order, int index,
                       struct share *share)
{
    struct info *hints;
    TRY(info_find_hints(order->hints[index], &hints));
    if (!order->commands[index])
        return error_raise(MPI_ERR_ARG, "the command is a null pointer");
    share->started = share->asked;
    if (info_lookup(hints, "soft"))
        TRY(choose_soft_count(info_lookup(hints, "soft"), share->asked, &share->started));
    const char *handler = info_lookup(hints, "mpi_initial_errhandler");
    if (handler && initial_handler_named(handler) == INITIAL_HANDLER_UNKNOWN)
        return error_raise(MPI_ERR_INFO_VALUE, "mpi_initial_errhandler is \"%.40s\"; it takes %s",
                           handler, INITIAL_HANDLER_CHOICES);
    char *const *argv = order->argvs ? order->argvs[index] : NULL;
    int arguments = 0;
    while (argv && argv[arguments])
        arguments++;
    add_number(words, share->started);
    add_word(words, info_lookup(hints, "wdir"));
    add_word(words, info_lookup(hints, "path"));
    add_word(words, info_lookup(hints, "host"));
    add_word(words, info_lookup(hints, "hostfile"));
    add_word(words, handler);
    add_number(words, 1 + arguments);
    add_word(words, order->commands[index]);
    for (int i = 0; i < arguments; i++)
        add_word(words, argv[i]);
    return MPI_SUCCESS;
}

static int check_order(const struct order *order)
{
    if (order->count <= 0)
        return error_raise(MPI_ERR_ARG, "count is %d; it must be positive", order->count);
    if (!order->commands || !order->maxprocs || !order->hints)
        return error_raise(MPI_ERR_ARG, "an array of commands, maxprocs or info is a null pointer");
    int64_t total = 0;
    for (int i = 0; i < order->count; i++) {
        if (order->maxprocs[i] < 0 || (total += order->maxprocs[i]) > INT_MAX)
            return error_raise(MPI_ERR_ARG, "maxprocs is %d, which is negative or too many",
                               order->maxprocs[i]);
    }
    return MPI_SUCCESS;
}

/* Gives the socket on which the children have called. */
static int launch(char *const *words, int ranks, struct offspring **offspring, int *fd)
{
    if (job.starter == STARTED_BY_OTHER_LAUNCHER)
        return error_raise(MPI_ERR_SPAWN, "this job's launcher cannot spawn; start it with Tern's "
                                          "mpiexec, which also works inside an allocation");
    if (ranks == 0)
        return error_raise(MPI_ERR_SPAWN,
                           "maxprocs or the key \"soft\" leaves no process to start");
    char port[MPI_MAX_PORT_NAME];
    if (port_open(NULL, port))
        return error_raise(MPI_ERR_SPAWN, "%s", error_cause(MPI_ERR_PORT));
    int error = offspring_start(words, ranks, port, offspring);
    if (!error)
        error = port_accept(port, offspring_lifeline(*offspring), fd);
    port_close(port);
    if (error && *offspring) {
        error = offspring_abandon(*offspring);
        *offspring = NULL;
    }
    return error;
}

static int carry_out(const struct order *order, struct block *shares, struct offspring **offspring,
                     int *fd)
{
    TRY(check_order(order));
    struct share *share = memory_zeroed(order->count, sizeof *share);
    *shares = (struct block){share, order->count * (int64_t)sizeof *share};
    struct word_list words = {0};
    int error = MPI_SUCCESS;
    int ranks = 0;
    for (int i = 0; i < order->count; i++) {
        share[i].asked = order->maxprocs[i];
        if (!error)
            error = add_program(&words, order, i, &share[i]);
        ranks += error ? 0 : share[i].started;
    }
    if (!error)
        error = launch(words.items, ranks, offspring, fd);
    for (int i = 0; i < words.count; i++)
        free(words.items[i]);
    free(words.items);
    return error;
}

static void write_codes(struct block shares, bool has_failed, int *codes)
{
    const struct share *share = shares.data;
    for (size_t i = 0; i < shares.bytes / sizeof *share; i++) {
        for (int rank = 0; rank < share[i].asked; rank++)
            *codes++ = has_failed || rank >= share[i].started ? MPI_ERR_SPAWN : MPI_SUCCESS;
    }
}

static int spawn(const struct order *order, int root, struct comm *comm, struct comm **children,
                 int *codes)
{
    TRY(meeting_check_rank(comm->group, root, "root", MPI_ERR_ROOT));
    struct block shares = {0};
    struct offspring *offspring = NULL;
    struct wire wire = wire_over(-1, MPI_ERR_SPAWN);
    int error = comm->rank == root ? carry_out(order, &shares, &offspring, &wire.fd) : MPI_SUCCESS;
    struct meeting meeting = meeting_over_wire(comm, root, &wire, error);
    error = meeting_hold(meeting, children);
    if (offspring) {
        if (error)
            offspring_abandon(offspring);
        else
            offspring_adopt(offspring);
        close(wire.fd);
    }
    channel_broadcast(meeting.channel, comm->group, root, &shares);
    if (codes != MPI_ERRCODES_IGNORE)
        write_codes(shares, error, codes);
    free(shares.data);
    return error;
}

int comm_spawn(const char *command, char **argv, int maxprocs, MPI_Info hints, int root,
               struct comm *comm, struct comm **children, int *codes)
{
    struct order order = {1, (char *[]){(char *)command}, &argv, &maxprocs, &hints};
    return spawn(&order, root, comm, children, codes);
}

int comm_spawn_multiple(int count, char **commands, char ***argvs, const int *maxprocs,
                        const MPI_Info *hints, int root, struct comm *comm, struct comm **children,
                        int *codes)
{
    return spawn(&(struct order){count, commands, argvs, maxprocs, hints}, root, comm, children,
                 codes);
}

/* Retained, so that it shows when the user has freed it. */
static struct comm *parents;

static void forget_parents(void)
{
    object_release(&parents->object);
    parents = NULL;
}

void spawn_meet_parents(struct comm *world)
{
    const char *port = job.starter == STARTED_BY_MPIEXEC ? getenv(PARENT_PORT_VARIABLE) : NULL;
    if (!port)
        return;
    struct wire wire = wire_over(-1, MPI_ERR_PORT);
    int error = world->rank == 0 ? port_call(port, 0, &wire.fd) : MPI_SUCCESS;
    error = meeting_hold(meeting_over_wire(world, 0, &wire, error), &parents);
    if (error)
        log_fatal("cannot reach the job that spawned this one: %s", error_cause(error));
    if (wire.fd >= 0)
        close(wire.fd);
    object_set_name(&parents->object, "MPI_COMM_PARENT");
    object_retain(&parents->object);
    runtime_at_end(forget_parents);
}

int comm_get_parent(struct comm **parent)
{
    TRY(objects_check_available());
    *parent = parents && parents->object.holders ? parents : NULL;
    return MPI_SUCCESS;
}
