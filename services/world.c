/* MPI_Init, MPI_Finalize, and the two communicators that exist between them. */
#include "services/world.h"

#include "core/base/log.h"
#include "core/objects/attribute.h"
#include "core/p2p/buffered.h"
#include "services/communicators.h"
#include "services/dynamic/spawn.h"
#include "services/environment.h"
#include "services/lifecycle.h"
#include "services/stalls.h"

#include <pthread.h>

static struct {
    enum phase phase;
    int thread_level;
    pthread_t main_thread;
    struct comm *world;
    struct comm *self;
} world;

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
    world.thread_level = thread_level_provided(required);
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
