/* The start and end of the library. */
#include "services/lifecycle.h"

#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/objects/attribute.h"
#include "core/objects/errhandler.h"
#include "core/p2p/p2p.h"
#include "services/communicators.h"
#include "services/dynamic/offspring.h"
#include "services/environment.h"
#include "services/profile.h"
#include "services/stalls.h"
#include "services/user_memory.h"
#include "transports/transports.h"

#include <limits.h>
#include <unistd.h>

static struct {
    enum phase phase;
    int holders;
    pid_t lingering; /* the process that ends the library at exit; a forked child does not */
    void (**at_end)(void);
    int at_end_count;
} runtime;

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
    job_set_up();
    if (job.rank == 0)
        settings_warn_unknown();
    datatypes_set_up();
    ops_set_up();
    groups_set_up();
    publish_attributes();
    environment_describe(&info_environment);
    p2p_set_up();
    coll_set_up();
    transports_set_up();
    stalls_set_up();
    profile_set_up();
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
    transports_tear_down();
    p2p_tear_down();
    coll_tear_down();

    objects_reclaim(OBJECT_GROUP);
    objects_reclaim(OBJECT_OP);
    datatypes_tear_down();
    objects_reclaim(OBJECT_KEYVAL);
    object_strip(&attributes_of_every_comm);
    object_strip(&errhandler_file_default);
    info_clear(&info_environment);
    user_memory_tear_down();
    handles_tear_down();
    objects_unavailable = "after MPI_Finalize";
    offspring_release();
    job_tear_down();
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
