/* Makes an intercommunicator of two groups whose leaders have some way to talk. */
#pragma once

#include "core/base/error.h"
#include "services/channel.h"
#include "services/communicators.h"

/* A leader's way to the other. `swap` sends a block and receives one, from malloc. */
struct liaison {
    int (*swap)(struct liaison *liaison, struct block own, struct block *other);
};

/* One process's view of its own group. The last three fields count only at the leader. */
struct meeting {
    struct channel channel;
    struct group *group;
    int leader;
    struct errhandler *handler; /* for the new communicator */
    int error;                  /* if the leader could not get this far; its cause is recorded */
    struct liaison *liaison;
    int tether; /* a socket to the other leader for connection_add, which takes it over; or -1 */
};

/* Collective over both groups. An error of a leader reaches its whole group, with the cause. */
int meeting_hold(struct meeting meeting, struct comm **created);

/* MPI_ERR_RANK or MPI_ERR_ROOT, as given, unless the group has this rank. */
int meeting_check_rank(const struct group *group, int rank, const char *name, int error_class);
