/* Communicators: questions about them, and the ways to make one of another. */
#pragma once

#include "core/objects/comm.h"
#include "core/objects/errhandler.h"
#include "core/objects/info.h"

struct request;

static inline int comm_rank(const struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return MPI_SUCCESS;
}

static inline int comm_size(const struct comm *comm, int *size)
{
    *size = comm->size;
    return MPI_SUCCESS;
}

int comm_remote_size(struct comm *comm, int *size);
int comm_test_inter(struct comm *comm, int *flag);
int comm_group(struct comm *comm, struct group **group);
int comm_remote_group(struct comm *comm, struct group **group);
int comm_compare(struct comm *first, struct comm *second, int *result);
int comm_set_info(struct comm *comm, struct info *hints);
int comm_get_info(struct comm *comm, struct info **hints);
int comm_free(struct comm **comm);

/* comm_new, with the parent's error handler. */
struct comm *comm_new_child(const struct comm *parent, struct group *group, struct group *remote,
                            uint64_t context);

/* A communicator without a handle, of consecutive ranks of this job. */
struct comm *comm_of_ranks(int first, int size, uint64_t context);

/* Records a hint that MPI_Comm_get_info will show. */
void comm_put_hint(struct comm *comm, const char *key, const char *value);
