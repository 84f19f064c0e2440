/* The neighbourhood collectives. */
#include "collectives/schedule.h"

static void issue_neighbor_exchange(struct coll *coll, const struct coll_call *call)
{
    const struct neighborhood *neighbors = call->neighbors;
    for (int i = 0; i < neighbors->destination_count; i++) {
        if (neighbors->destinations[i] != MPI_PROC_NULL)
            coll_send(coll, coll->team, neighbors->destinations[i], block_at(&call->send, i));
    }
    /* Where one process is both neighbours in a dimension, what it sends downwards comes first,
     * and arrives here from above. */
    for (int turn = 0; turn < neighbors->source_count; turn++) {
        int i = neighbors->cartesian ? turn ^ 1 : turn;
        if (neighbors->sources[i] != MPI_PROC_NULL)
            coll_receive(coll, coll->team, neighbors->sources[i], block_at(&call->receive, i));
    }
}

static int find_neighbors(const struct comm *comm, struct coll_call *call)
{
    *call = (struct coll_call){.neighbors = (const struct neighborhood *)comm->topology};
    if (!call->neighbors)
        return error_raise(MPI_ERR_TOPOLOGY, "the communicator has no topology");
    return MPI_SUCCESS;
}

/* With no neighbours on one side, that side's buffer may be null. */
static int check_row(struct blocks *row, const void *base, int64_t count, struct datatype *type,
                     int neighbors, const char *parameter)
{
    TRY(buffer_check(base, neighbors ? count : min64(count, 0), type, parameter));
    *row = blocks_in_a_row((struct buffer){(void *)base, count, type});
    return MPI_SUCCESS;
}

static int run_plain(bool is_gather, struct buffer sent, struct buffer received, struct comm *comm,
                     struct coll_form form)
{
    struct coll_call call;
    TRY(find_neighbors(comm, &call));
    TRY(check_row(&call.send, sent.base, sent.count, sent.type, call.neighbors->destination_count,
                  "sendbuf"));
    TRY(check_row(&call.receive, received.base, received.count, received.type,
                  call.neighbors->source_count, "recvbuf"));
    if (is_gather)
        call.send.stride = 0;
    return coll_run(COLL_NEIGHBOR, issue_neighbor_exchange, call, comm, form);
}

int coll_neighbor_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                            void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                            struct comm *comm, struct coll_form form)
{
    return run_plain(true, (struct buffer){(void *)sendbuf, sendcount, sendtype},
                     (struct buffer){recvbuf, recvcount, recvtype}, comm, form);
}

int coll_neighbor_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                           void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                           struct comm *comm, struct coll_form form)
{
    return run_plain(false, (struct buffer){(void *)sendbuf, sendcount, sendtype},
                     (struct buffer){recvbuf, recvcount, recvtype}, comm, form);
}

int coll_neighbor_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                             void *recvbuf, struct counts recvcounts, struct counts displs,
                             struct datatype *recvtype, struct comm *comm, struct coll_form form)
{
    struct block_lists received = {recvbuf, recvcounts, displs, .type = recvtype};
    struct coll_call call;
    TRY(find_neighbors(comm, &call));
    TRY(check_row(&call.send, sendbuf, sendcount, sendtype, call.neighbors->destination_count,
                  "sendbuf"));
    TRY(blocks_check(&received, call.neighbors->source_count, "recvbuf"));
    call.send.stride = 0;
    call.receive = blocks_from_lists(&received, call.neighbors->source_count);
    return coll_run(COLL_NEIGHBOR, issue_neighbor_exchange, call, comm, form);
}

static int run_listed(const struct block_lists *sent, const struct block_lists *received,
                      struct comm *comm, struct coll_form form)
{
    struct coll_call call;
    TRY(find_neighbors(comm, &call));
    TRY(blocks_check(sent, call.neighbors->destination_count, "sendbuf"));
    TRY(blocks_check(received, call.neighbors->source_count, "recvbuf"));
    call.send = blocks_from_lists(sent, call.neighbors->destination_count);
    call.receive = blocks_from_lists(received, call.neighbors->source_count);
    return coll_run(COLL_NEIGHBOR, issue_neighbor_exchange, call, comm, form);
}

int coll_neighbor_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                            struct datatype *sendtype, void *recvbuf, struct counts recvcounts,
                            struct counts rdispls, struct datatype *recvtype, struct comm *comm,
                            struct coll_form form)
{
    struct block_lists sent = {sendbuf, sendcounts, sdispls, .type = sendtype};
    struct block_lists received = {recvbuf, recvcounts, rdispls, .type = recvtype};
    return run_listed(&sent, &received, comm, form);
}

int coll_neighbor_alltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                            const MPI_Datatype *sendtypes, void *recvbuf, struct counts recvcounts,
                            struct counts rdispls, const MPI_Datatype *recvtypes, struct comm *comm,
                            struct coll_form form)
{
    struct block_lists sent = {sendbuf, sendcounts, sdispls, NULL, sendtypes, true};
    struct block_lists received = {recvbuf, recvcounts, rdispls, NULL, recvtypes, true};
    return run_listed(&sent, &received, comm, form);
}
