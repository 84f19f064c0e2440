/* Graphs of which each process knows only its own edges. */
#include "core/base/memory.h"
#include "services/construction.h"
#include "services/topology.h"

static int check_ranks(const struct comm *comm, const int *ranks, int64_t count, const char *name)
{
    if (count > 0 && !ranks)
        return error_raise(MPI_ERR_ARG, "%s is a null pointer", name);
    for (int i = 0; i < count; i++)
        if ((ranks[i] < 0 || ranks[i] >= comm->size) && ranks[i] != MPI_PROC_NULL)
            return error_raise(MPI_ERR_RANK, "%s[%d] is %d, but the ranks are 0 to %d", name, i,
                               ranks[i], comm->size - 1);
    return MPI_SUCCESS;
}

static int check_weights(const int *weights, int64_t count, const char *name)
{
    if (weights == MPI_UNWEIGHTED || count == 0)
        return MPI_SUCCESS;
    if (!weights || weights == MPI_WEIGHTS_EMPTY)
        return error_raise(MPI_ERR_ARG, "%s is empty, but there are edges", name);
    for (int i = 0; i < count; i++)
        if (weights[i] < 0)
            return error_raise(MPI_ERR_ARG, "%s[%d] is negative (%d)", name, i, weights[i]);
    return MPI_SUCCESS;
}

static int make_graph(struct comm *comm, int indegree, int outdegree, bool weighted,
                      struct info *hints, struct comm **graph, struct topology **topology)
{
    TRY(comm_of_first_ranks(comm, comm->size, graph));
    *topology = topology_attach(*graph, MPI_DIST_GRAPH, indegree, outdegree);
    if (weighted) {
        (*topology)->source_weights = memory_zeroed(indegree, sizeof(int));
        (*topology)->destination_weights = memory_zeroed(outdegree, sizeof(int));
    }
    return comm_set_info(*graph, hints);
}

int dist_graph_create_adjacent(struct comm *comm, int indegree, const int *sources,
                               const int *source_weights, int outdegree, const int *destinations,
                               const int *destination_weights, struct info *hints,
                               UNUSED int reorder, struct comm **graph)
{
    TRY(check_ranks(comm, sources, indegree, "sources"));
    TRY(check_ranks(comm, destinations, outdegree, "destinations"));
    TRY(check_weights(source_weights, indegree, "sourceweights"));
    TRY(check_weights(destination_weights, outdegree, "destweights"));
    bool weighted_in = source_weights != MPI_UNWEIGHTED;
    bool weighted_out = destination_weights != MPI_UNWEIGHTED;
    if (weighted_in != weighted_out && indegree > 0 && outdegree > 0)
        return error_raise(MPI_ERR_ARG, "only one of the lists of weights is MPI_UNWEIGHTED");
    bool weighted = indegree > 0 ? weighted_in : weighted_out && (outdegree > 0 || weighted_in);

    struct topology *topology;
    TRY(make_graph(comm, indegree, outdegree, weighted, hints, graph, &topology));
    memory_copy(topology->neighborhood.sources, sources, indegree * sizeof(int));
    memory_copy(topology->neighborhood.destinations, destinations, outdegree * sizeof(int));
    if (weighted) {
        memory_copy(topology->source_weights, source_weights, indegree * sizeof(int));
        memory_copy(topology->destination_weights, destination_weights, outdegree * sizeof(int));
    }
    return MPI_SUCCESS;
}

/* Tells one end of an edge about the other. */
struct edge_note {
    int recipient;
    int neighbor;
    int weight;
    int outgoing;
};

/* Notes in order of rank, with each rank's share in bytes. */
struct mail {
    struct edge_note *notes;
    int64_t count;
    int64_t *bytes;
    int64_t *starts;
};

static struct mail open_mail(int ranks)
{
    return (struct mail){.bytes = memory_zeroed(ranks, sizeof(int64_t)),
                         .starts = memory_zeroed(ranks, sizeof(int64_t))};
}

static void make_room(struct mail *mail, int ranks)
{
    int64_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        mail->starts[rank] = total;
        total += mail->bytes[rank];
    }
    mail->count = total / (int64_t)sizeof(struct edge_note);
    mail->notes = memory_zeroed(mail->count, sizeof(struct edge_note));
}

static void close_mail(struct mail *mail)
{
    free(mail->notes);
    free(mail->bytes);
    free(mail->starts);
}

/* Until there is room, this only measures. */
static void post(struct mail *mail, struct edge_note note)
{
    if (note.recipient == MPI_PROC_NULL)
        return;
    int64_t *used = &mail->bytes[note.recipient];
    if (mail->notes)
        mail->notes[(mail->starts[note.recipient] + *used) / sizeof note] = note;
    *used += sizeof note;
}

static void post_edges(struct mail *mail, int count, const int *sources, const int *degrees,
                       const int *destinations, const int *weights)
{
    for (int i = 0, edge = 0; i < count; i++) {
        for (int end = edge + degrees[i]; edge < end; edge++) {
            int weight = weights == MPI_UNWEIGHTED ? 0 : weights[edge];
            post(mail, (struct edge_note){sources[i], destinations[edge], weight, true});
            post(mail, (struct edge_note){destinations[edge], sources[i], weight, false});
        }
    }
}

static int deliver(struct comm *comm, const struct mail *sent, struct mail *received)
{
    TRY(coll_alltoall(sent->bytes, 1, datatype_int64, received->bytes, 1, datatype_int64, comm,
                      COLL_BLOCKING));
    make_room(received, comm->size);
    return coll_alltoallv(
        sent->notes, (struct counts){sent->bytes, true}, (struct counts){sent->starts, true},
        datatype_byte, received->notes, (struct counts){received->bytes, true},
        (struct counts){received->starts, true}, datatype_byte, comm, COLL_BLOCKING);
}

static int graph_of_notes(struct comm *comm, const struct mail *mail, bool weighted,
                          struct info *hints, struct comm **graph)
{
    int outdegree = 0;
    for (int64_t i = 0; i < mail->count; i++)
        outdegree += mail->notes[i].outgoing;
    struct topology *topology;
    TRY(make_graph(comm, (int)mail->count - outdegree, outdegree, weighted, hints, graph,
                   &topology));
    int *neighbors[] = {topology->neighborhood.sources, topology->neighborhood.destinations};
    int *weights[] = {topology->source_weights, topology->destination_weights};
    for (const struct edge_note *note = mail->notes; note < mail->notes + mail->count; note++) {
        *neighbors[note->outgoing]++ = note->neighbor;
        if (weighted)
            *weights[note->outgoing]++ = note->weight;
    }
    return MPI_SUCCESS;
}

int dist_graph_create(struct comm *comm, int count, const int *sources, const int *degrees,
                      const int *destinations, const int *weights, struct info *hints,
                      UNUSED int reorder, struct comm **graph)
{
    int edges = 0;
    for (int i = 0; i < count; i++)
        if (degrees[i] < 0 || __builtin_add_overflow(edges, degrees[i], &edges))
            return error_raise(MPI_ERR_ARG, "degrees[%d] is out of range (%d)", i, degrees[i]);
    TRY(check_ranks(comm, sources, count, "sources"));
    TRY(check_ranks(comm, destinations, edges, "destinations"));
    TRY(check_weights(weights, edges, "weights"));

    struct mail sent = open_mail(comm->size);
    struct mail received = open_mail(comm->size);
    post_edges(&sent, count, sources, degrees, destinations, weights);
    make_room(&sent, comm->size);
    memset(sent.bytes, 0, comm->size * sizeof *sent.bytes);
    post_edges(&sent, count, sources, degrees, destinations, weights);
    int error = deliver(comm, &sent, &received);
    if (!error)
        error = graph_of_notes(comm, &received, weights != MPI_UNWEIGHTED, hints, graph);
    close_mail(&sent);
    close_mail(&received);
    return error;
}

int dist_graph_neighbors_count(struct comm *comm, int *indegree, int *outdegree, int *weighted)
{
    const struct topology *graph;
    TRY(topology_find(comm, MPI_DIST_GRAPH, &graph));
    *indegree = graph->neighborhood.source_count;
    *outdegree = graph->neighborhood.destination_count;
    *weighted = graph->source_weights != NULL;
    return MPI_SUCCESS;
}

static int return_weights(const int *weights, int count, int *array, int room)
{
    if (!weights || array == MPI_UNWEIGHTED || array == MPI_WEIGHTS_EMPTY)
        return MPI_SUCCESS;
    return topology_return(weights, count, array, room);
}

int dist_graph_neighbors(struct comm *comm, int room_in, int *sources, int *source_weights,
                         int room_out, int *destinations, int *destination_weights)
{
    const struct topology *graph;
    TRY(topology_find(comm, MPI_DIST_GRAPH, &graph));
    const struct neighborhood *own = &graph->neighborhood;
    TRY(topology_return(own->sources, own->source_count, sources, room_in));
    TRY(topology_return(own->destinations, own->destination_count, destinations, room_out));
    TRY(return_weights(graph->source_weights, own->source_count, source_weights, room_in));
    return return_weights(graph->destination_weights, own->destination_count, destination_weights,
                          room_out);
}
