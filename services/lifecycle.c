/* The start and end of the library, and the world model on top of it. */
#include "services/lifecycle.h"

#include "collectives/collectives.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/objects/attribute.h"
#include "core/objects/errhandler.h"
#include "core/p2p/buffered.h"
#include "core/p2p/p2p.h"
#include "services/dynamic/offspring.h"
#include "services/dynamic/spawn.h"
#include "services/environment.h"
#include "services/profile.h"
#include "services/stalls.h"
#include "transports/transports.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

enum phase {
    NOT_STARTED,
    CHANGING, /* the lock is dropped while waiting for other processes */
    RUNNING,
    ENDED,
};

static struct {
    enum phase phase;
    int holders;
    pid_t lingering; /* the process that ends the library at exit; a forked child does not */
    void (**at_end)(void);
    int at_end_count;
} runtime;

static struct {
    enum phase phase;
    int thread_level;
    pthread_t main_thread;
    struct comm *world;
    struct comm *self;
} world;

static struct comm *comm_of_ranks(int first, int size, uint64_t context)
{
    struct group *group = group_from_range(first, 1, size);
    struct comm *comm = comm_new_hidden(group, NULL, context);
    object_release(&group->object);
    return comm;
}

static void publish(int key, int value)
{
    attribute_predefine(&attributes_of_every_comm, key, value, ATTRIBUTE_INTEGER);
}

static void publish_attributes(void)
{
    publish(MPI_TAG_UB, INT_MAX);
    publish(MPI_HOST, MPI_PROC_NULL);
    publish(MPI_IO, MPI_ANY_SOURCE);
    publish(MPI_WTIME_IS_GLOBAL, false);
    if (job.appnum >= 0)
        publish(MPI_APPNUM, job.appnum);
    if (job.universe_size >= 0)
        publish(MPI_UNIVERSE_SIZE, job.universe_size);
}

static void start_runtime(void)
{
    runtime.phase = CHANGING;
    settings_load();
    job_start();
    if (job.rank == 0)
        settings_warn_unknown();
    datatypes_start();
    ops_start();
    groups_start();
    publish_attributes();
    environment_describe(&info_environment);
    p2p_start();
    coll_start();
    transports_start();
    stalls_start();
    profile_start();
    objects_unavailable = NULL;
    runtime.phase = RUNNING;
}

static void end_runtime(void)
{
    runtime.phase = CHANGING;
    while (runtime.at_end_count > 0)
        runtime.at_end[--runtime.at_end_count]();
    free(runtime.at_end);
    p2p_drain();
    struct comm *everyone = comm_of_ranks(0, job.size, CONTEXT_OF_JOB);
    profile_finish(everyone);
    coll_barrier(everyone, COLL_BLOCKING);
    object_release(&everyone->object);
    objects_reclaim(OBJECT_WIN); /* not before: others may have been using them */
    objects_reclaim(OBJECT_COMM);
    transports_finish();
    p2p_finish();
    coll_finish();

    objects_reclaim(OBJECT_GROUP);
    objects_reclaim(OBJECT_OP);
    datatypes_finish();
    objects_reclaim(OBJECT_KEYVAL);
    object_strip(&attributes_of_every_comm);
    object_strip(&errhandler_file_default);
    environment_finish();
    handles_finish();
    objects_unavailable = "after MPI_Finalize";
    offspring_release();
    job_finish();
    runtime.phase = ENDED;
}

int runtime_acquire(void)
{
    while (runtime.phase == CHANGING) {
        lock_release();
        usleep(1000);
        lock_acquire();
    }
    if (runtime.phase == ENDED)
        return error_raise(MPI_ERR_OTHER, "MPI has ended in this process; to use sessions after "
                                          "MPI_Finalize, open the first one before it");
    runtime.holders++;
    if (runtime.phase == NOT_STARTED)
        start_runtime();
    return MPI_SUCCESS;
}

void runtime_release(void)
{
    if (--runtime.holders > 0)
        return;
    if (runtime.lingering)
        p2p_drain();
    else
        end_runtime();
}

/* A process that fails must not wait for the others: its launcher ends them. */
static void end_at_exit(int status, UNUSED void *argument)
{
    if (status != 0 || getpid() != runtime.lingering || runtime.holders > 0)
        return;
    lock_acquire();
    this_thread.call = "exit, after the last MPI_Session_finalize";
    end_runtime();
    lock_release();
}

void runtime_linger(void)
{
    if (!runtime.lingering && on_exit(end_at_exit, NULL) == 0)
        runtime.lingering = getpid();
}

void runtime_at_end(void (*function)(void))
{
    runtime.at_end = memory_resize(runtime.at_end, runtime.at_end_count + 1, sizeof function);
    runtime.at_end[runtime.at_end_count++] = function;
}

const char *thread_level_name(int level)
{
    switch (level) {
    case MPI_THREAD_SINGLE:
        return "MPI_THREAD_SINGLE";
    case MPI_THREAD_FUNNELED:
        return "MPI_THREAD_FUNNELED";
    case MPI_THREAD_SERIALIZED:
        return "MPI_THREAD_SERIALIZED";
    case MPI_THREAD_MULTIPLE:
        return "MPI_THREAD_MULTIPLE";
    default:
        return NULL;
    }
}

static struct comm *predefine(struct comm *comm, MPI_Comm handle, const char *name)
{
    object_predefine(&comm->object, OBJECT_COMM, HANDLE_BITS(handle));
    object_set_name(&comm->object, name);
    comm->object.references = 1; /* requests may outlast MPI_Finalize's reference */
    return comm;
}

int world_init_thread(UNUSED int *argc, UNUSED char ***argv, int required, int *provided)
{
    if (world.phase != NOT_STARTED)
        return error_raise(MPI_ERR_OTHER, "MPI has already been %s",
                           world.phase == ENDED ? "finalized" : "initialized");
    TRY(runtime_acquire());
    world.world =
        predefine(comm_of_ranks(0, job.size, CONTEXT_OF_WORLD), MPI_COMM_WORLD, "MPI_COMM_WORLD");
    world.self =
        predefine(comm_of_ranks(job.rank, 1, CONTEXT_OF_SELF), MPI_COMM_SELF, "MPI_COMM_SELF");
    world.thread_level = thread_level_name(required) ? required : MPI_THREAD_MULTIPLE;
    if (world.thread_level > MPI_THREAD_FUNNELED)
        stalls_allow_threads();
    world.main_thread = pthread_self();
    world.phase = RUNNING;
    info_put(&info_environment, "thread_level", thread_level_name(world.thread_level));
    *provided = world.thread_level;
    spawn_meet_parents(world.world);
    return MPI_SUCCESS;
}

int world_init(int *argc, char ***argv)
{
    int provided;
    return world_init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

static void withdraw(struct comm *comm)
{
    send_buffer_release(&comm->send_buffer);
    object_retire(&comm->object);
    object_release(&comm->object);
}

int world_finalize(void)
{
    if (world.phase != RUNNING)
        return error_raise(MPI_ERR_OTHER, "MPI %s",
                           world.phase == NOT_STARTED ? "has not been initialized"
                                                      : "has already been finalized");
    world.phase = CHANGING;
    int error = attributes_delete_all(&world.self->object);
    if (!error)
        error = attributes_delete_all(&world.world->object);
    if (error) {
        world.phase = RUNNING;
        return error;
    }
    withdraw(world.self);
    withdraw(world.world);
    runtime_release();
    world.phase = ENDED;
    return MPI_SUCCESS;
}

int world_initialized(int *flag)
{
    *flag = world.phase != NOT_STARTED;
    return MPI_SUCCESS;
}

int world_finalized(int *flag)
{
    *flag = world.phase == ENDED;
    return MPI_SUCCESS;
}

int world_query_thread(int *provided)
{
    TRY(objects_check_available());
    *provided = world.phase == NOT_STARTED ? MPI_THREAD_MULTIPLE : world.thread_level;
    return MPI_SUCCESS;
}

int world_is_thread_main(int *flag)
{
    TRY(objects_check_available());
    *flag = world.phase != NOT_STARTED && pthread_equal(pthread_self(), world.main_thread);
    return MPI_SUCCESS;
}

int world_abort(UNUSED struct comm *comm, int code)
{
    fflush(stdout);
    log_line("MPI_Abort was called with the code %d", code);
    job_abort(code);
}
