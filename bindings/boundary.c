/* The cold paths of the boundary. */
#include "bindings/boundary.h"

#include "core/objects/errhandler.h"
#include "services/profile.h"

void boundary_enter_unbiased(const char *name)
{
    lock_acquire_mutex();
    profile_enter(name);
}

void boundary_leave_unbiased(void)
{
    profile_leave();
    lock_release_mutex();
}

int boundary_fail(enum object_kind kind, uint32_t handle, const char *function, int error)
{
    return boundary_leave(errhandler_invoke(handle_find(kind, handle), kind, function, error));
}

int boundary_fail_unmade(enum object_kind kind, uint32_t handler, const char *function, int error)
{
    errhandler_blame_unmade(handle_find(OBJECT_ERRHANDLER, handler), kind);
    return boundary_fail(kind, 0, function, error);
}

void refuse_rank(const struct comm *comm, int rank, const char *name)
{
    error_record(MPI_ERR_RANK, "%s is %d, but the communicator's %sranks are 0 to %d", name, rank,
                 comm_is_inter(comm) ? "remote " : "", comm->remote_size - 1);
}
