/* The communicator object, and context ids. */
#include "core/objects/comm.h"

#include "core/base/memory.h"
#include "core/job/job.h"
#include "core/objects/info.h"
#include "core/objects/session.h"

enum {
    SERIAL_BITS = 60
};

/* The ranks of a job divide the serial numbers evenly. The job's random id shifts them, which
 * keeps them from those of another job. */
uint64_t context_mint(void)
{
    static uint64_t minted;
    int rank_bits = 32 - __builtin_clz((unsigned)job.size);
    uint64_t serial = job.id + ((uint64_t)job.rank << (SERIAL_BITS - rank_bits)) + minted++;
    return UINT64_C(1) << 63 | serial % (UINT64_C(1) << SERIAL_BITS) * CONTEXT_SPAN;
}

static void destroy_comm(struct object *object)
{
    struct comm *comm = (struct comm *)object;
    if (comm->teams)
        object_release(comm->teams);
    if (comm->topology)
        object_release(comm->topology);
    if (comm->local)
        object_release(&comm->local->object);
    if (comm->hints)
        object_release(&comm->hints->object);
    object_release(&comm->remote->object);
    object_release(&comm->group->object);
    free(comm);
}

static struct comm *allocate_comm(struct group *group, struct group *addressed, uint64_t context)
{
    struct comm *comm = memory_allocate(sizeof *comm);
    *comm = (struct comm){
        .context = context,
        .rank = group->rank,
        .size = group->size,
        .remote_size = addressed->size,
        .remote = addressed,
        .group = group,
        .fallback_send_buffer = group->session ? &group->session->send_buffer : NULL,
    };
    object_create_hidden(&comm->object, OBJECT_COMM, destroy_comm);
    object_retain(&group->object);
    object_retain(&addressed->object);
    return comm;
}

struct comm *comm_new_hidden(struct group *group, struct group *remote, uint64_t context)
{
    struct comm *comm = allocate_comm(group, remote ? remote : group, context);
    if (remote)
        comm->local = allocate_comm(group, group, context + CONTEXT_LOCAL);
    return comm;
}

struct comm *comm_new(struct group *group, struct group *remote, uint64_t context)
{
    struct comm *comm = comm_new_hidden(group, remote, context);
    object_create(&comm->object, OBJECT_COMM, destroy_comm);
    return comm;
}
