/* MPI_Comm_accept, MPI_Comm_connect and MPI_Comm_join. */
#include "services/dynamic/connect.h"

#include "core/base/settings.h"
#include "core/job/job.h"
#include "services/dynamic/ports.h"

struct meeting meeting_over_wire(struct comm *comm, int root, struct wire *wire, int error)
{
    return (struct meeting){.channel = channel_in(comm, 0, CHANNEL_SIDE),
                            .group = comm->group,
                            .leader = root,
                            .handler = comm->object.errhandler,
                            .error = error,
                            .liaison = &wire->liaison,
                            .tether = -1};
}

static int accept_at(const char *port, UNUSED struct info *hints, int *fd)
{
    return port_accept(port, -1, fd);
}

static int call_at(const char *port, struct info *hints, int *fd)
{
    int64_t seconds = settings.connect_seconds;
    const char *timeout = info_lookup(hints, "timeout");
    if (timeout &&
        setting_parse(&(struct setting){.kind = SETTING_NUMBER, .value = &seconds}, timeout))
        return error_raise(MPI_ERR_INFO_VALUE, "timeout is \"%.40s\"; it takes whole seconds",
                           timeout);
    return port_call(port, seconds, fd);
}

typedef int port_reacher(const char *port, struct info *hints, int *fd);

static int reach_as_root(port_reacher *reach, const char *port, MPI_Info handle, int *fd)
{
    struct info *hints;
    TRY(info_find_hints(handle, &hints));
    if (!port)
        return error_raise(MPI_ERR_PORT, "port_name is a null pointer");
    return reach(port, hints, fd);
}

static int meet_at_port(port_reacher *reach, const char *port, MPI_Info hints, int root,
                        struct comm *comm, struct comm **created)
{
    TRY(meeting_check_rank(comm->group, root, "root", MPI_ERR_ROOT));
    struct wire wire = wire_over(-1, MPI_ERR_PORT);
    int error = comm->rank == root ? reach_as_root(reach, port, hints, &wire.fd) : MPI_SUCCESS;
    struct meeting meeting = meeting_over_wire(comm, root, &wire, error);
    meeting.tether = wire.fd;
    return meeting_hold(meeting, created);
}

int comm_accept(const char *port, MPI_Info hints, int root, struct comm *comm,
                struct comm **created)
{
    return meet_at_port(accept_at, port, hints, root, comm, created);
}

int comm_connect(const char *port, MPI_Info hints, int root, struct comm *comm,
                 struct comm **created)
{
    return meet_at_port(call_at, port, hints, root, comm, created);
}

int comm_join(int fd, struct comm **created)
{
    TRY(objects_check_available());
    struct wire wire = wire_over(fd, MPI_ERR_ARG);
    const struct comm *self = handle_find(OBJECT_COMM, HANDLE_BITS(MPI_COMM_SELF));
    struct meeting meeting = {.group = group_from_range(job.rank, 1, 1),
                              .handler = self ? self->object.errhandler : NULL,
                              .liaison = &wire.liaison,
                              .tether = -1};
    int error = meeting_hold(meeting, created);
    object_release(&meeting.group->object);
    return error;
}
