/* The collective operations, for the boundary and for services alike. Each checks its arguments,
 * since which of them matter depends on the rank; a datatype is NULL if its handle is invalid. */
#pragma once

#include "core/base/counts.h"
#include "core/datatype/op.h"
#include "core/p2p/request.h"

/* Which of the three forms was called, and where its request goes. */
struct coll_form {
    struct request **request; /* NULL for a blocking call */
    bool persistent;
};

#define COLL_BLOCKING ((struct coll_form){NULL, false})
#define COLL_NONBLOCKING(request) ((struct coll_form){request, false})
#define COLL_PERSISTENT(request) ((struct coll_form){request, true})

/* Reads the settings, and frees what the collectives have kept. */
void coll_set_up(void);
void coll_tear_down(void);

int coll_barrier(struct comm *comm, struct coll_form form);
int coll_bcast(void *buffer, int64_t count, struct datatype *type, int root, struct comm *comm,
               struct coll_form form);
int coll_reduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                struct op *op, int root, struct comm *comm, struct coll_form form);
int coll_allreduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                   struct op *op, struct comm *comm, struct coll_form form);
int coll_scan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
              struct op *op, struct comm *comm, struct coll_form form);
int coll_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                struct op *op, struct comm *comm, struct coll_form form);
int coll_reduce_scatter(const void *sendbuf, void *recvbuf, struct counts recvcounts,
                        struct datatype *type, struct op *op, struct comm *comm,
                        struct coll_form form);
int coll_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount,
                              struct datatype *type, struct op *op, struct comm *comm,
                              struct coll_form form);

int coll_gather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                int64_t recvcount, struct datatype *recvtype, int root, struct comm *comm,
                struct coll_form form);
int coll_gatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                 struct counts recvcounts, struct counts displs, struct datatype *recvtype,
                 int root, struct comm *comm, struct coll_form form);
int coll_scatter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                 int64_t recvcount, struct datatype *recvtype, int root, struct comm *comm,
                 struct coll_form form);
int coll_scatterv(const void *sendbuf, struct counts sendcounts, struct counts displs,
                  struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                  struct datatype *recvtype, int root, struct comm *comm, struct coll_form form);
int coll_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                   int64_t recvcount, struct datatype *recvtype, struct comm *comm,
                   struct coll_form form);
int coll_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                    void *recvbuf, struct counts recvcounts, struct counts displs,
                    struct datatype *recvtype, struct comm *comm, struct coll_form form);
int coll_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                  int64_t recvcount, struct datatype *recvtype, struct comm *comm,
                  struct coll_form form);
int coll_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                   struct datatype *sendtype, void *recvbuf, struct counts recvcounts,
                   struct counts rdispls, struct datatype *recvtype, struct comm *comm,
                   struct coll_form form);
int coll_alltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                   const MPI_Datatype *sendtypes, void *recvbuf, struct counts recvcounts,
                   struct counts rdispls, const MPI_Datatype *recvtypes, struct comm *comm,
                   struct coll_form form);

int coll_neighbor_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                            void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                            struct comm *comm, struct coll_form form);
int coll_neighbor_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                           void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                           struct comm *comm, struct coll_form form);
int coll_neighbor_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                             void *recvbuf, struct counts recvcounts, struct counts displs,
                             struct datatype *recvtype, struct comm *comm, struct coll_form form);
int coll_neighbor_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                            struct datatype *sendtype, void *recvbuf, struct counts recvcounts,
                            struct counts rdispls, struct datatype *recvtype, struct comm *comm,
                            struct coll_form form);
int coll_neighbor_alltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                            const MPI_Datatype *sendtypes, void *recvbuf, struct counts recvcounts,
                            struct counts rdispls, const MPI_Datatype *recvtypes, struct comm *comm,
                            struct coll_form form);

/* Gives every process of the communicator, on both sides of an intercommunicator, one new context
 * id. Until the request completes, `*context` is not valid. */
int coll_agree_context(struct comm *comm, uint64_t *context, struct coll_form form);

/* What comm->topology starts with. A neighbour may be MPI_PROC_NULL, or appear more than once. */
struct neighborhood {
    struct object object;
    int source_count;
    int destination_count;
    int *sources;
    int *destinations;
    bool cartesian; /* both lists are (lower, upper) for each dimension in turn */
};
