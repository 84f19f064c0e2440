/* Finds the communicator behind a context id, to name it and its ranks. */
#include "core/p2p/naming.h"

#include "core/objects/comm.h"
#include "core/p2p/peer.h"

static const struct comm *find_comm(uint64_t context)
{
    const struct handle_table *table = &handle_tables[OBJECT_COMM];
    for (size_t index = 0; index <= table->last_slot; index++) {
        const struct comm *comm = table->slots[index];
        if (comm && comm->context == context - context % CONTEXT_SPAN)
            return comm;
    }
    return NULL;
}

void context_describe(uint64_t context, FILE *line)
{
    const struct comm *comm = find_comm(context);
    if (comm && comm->object.name && comm->object.name[0])
        fprintf(line, ", on %s", comm->object.name);
    else if (comm)
        fprintf(line, ", on an unnamed communicator of %d ranks", comm->size);
}

void envelope_describe(struct envelope wanted, FILE *line)
{
    const struct comm *comm = find_comm(wanted.context);
    int rank = wanted.source;
    if (comm && rank >= 0 && rank < comm->remote_size)
        rank = peer_id_at(group_peer_index(comm->remote, rank)).rank;
    if (wanted.source == MPI_ANY_SOURCE)
        fprintf(line, "a message from any rank");
    else if (rank == wanted.source)
        fprintf(line, "a message from rank %d", rank);
    else
        fprintf(line, "a message from rank %d (%d in the communicator)", rank, wanted.source);
    if (wanted.tag == MPI_ANY_TAG)
        fprintf(line, ", any tag");
    else
        fprintf(line, ", tag %d", wanted.tag);
    context_describe(wanted.context, line);
}
