/* Opens the transports, and chooses one for each peer from the two processes' cards. */
#include "transports/transports.h"

#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/name_list.h"
#include "core/base/settings.h"
#include "transports/ip.h"

#include <inttypes.h>

/* In order of preference. */
enum {
    SHM,
    VERBS,
    TCP,
    CHOICES,
    NETWORKS = CHOICES - VERBS
};

static struct choice {
    const char *name;
    const struct transport *transport;
    bool allowed;
    bool tried;
    char why_not[256];
} choices[CHOICES] = {
    [SHM] = {.name = "shm", .transport = &shm_transport},
    [VERBS] = {.name = "verbs", .transport = &verbs_transport},
    [TCP] = {.name = "tcp", .transport = &tcp_transport},
};

struct card {
    uint64_t machine; /* equal for processes whose abstract sockets meet, to share memory */
    char host[35];
    uint8_t opened; /* a bit for each choice */
    uint8_t address_bytes[NETWORKS];
    _Alignas(8) char addresses[NETWORKS][TRANSPORT_ADDRESS_BYTES];
};

_Static_assert(sizeof(struct card) <= JOB_CARD_BYTES, "a card must fit the launcher's store");

static struct card own_card;

static bool has_opened(const struct card *card, int choice)
{
    return card->opened >> choice & 1;
}

static void read_allowed_transports(void)
{
    char **names = name_list_split(settings.transports);
    for (char **name = names; *name; name++) {
        int choice = 0;
        while (choice < CHOICES && strcasecmp(*name, choices[choice].name) != 0)
            choice++;
        if (choice == CHOICES)
            log_fatal("TERN_TRANSPORTS has \"%.40s\"; the transports are shm, verbs and tcp",
                      *name);
        choices[choice].allowed = true;
    }
    free(names);
}

static void open_choice(int index)
{
    struct choice *choice = &choices[index];
    if (!choice->allowed || choice->tried)
        return;
    choice->tried = true;
    char *address = index == SHM ? NULL : own_card.addresses[index - VERBS];
    int bytes = choice->transport->open(address, choice->why_not, sizeof choice->why_not);
    if (bytes < 0) {
        if (index == SHM)
            log_fatal("%s", choice->why_not);
        if (choice->why_not[0] && job.local_rank == 0)
            log_line("not using %s: %s", choice->name, choice->why_not);
        return;
    }
    if (address)
        own_card.address_bytes[index - VERBS] = (uint8_t)bytes;
    own_card.opened |= 1 << index;
    progress_add_transport(choice->transport);
}

bool transports_share_memory(void)
{
    return has_opened(&own_card, SHM);
}

void transports_open_network(void)
{
    for (int choice = VERBS; choice < CHOICES; choice++)
        open_choice(choice);
}

size_t transports_card_of(struct peer *peer, void *card)
{
    if (peer->index == job.rank) {
        memcpy(card, &own_card, sizeof own_card);
        return own_card.opened >> VERBS ? sizeof own_card : offsetof(struct card, addresses);
    }
    if (peer->card) {
        memcpy(card, peer->card, peer->card_bytes);
        return peer->card_bytes;
    }
    if (peer->index >= job.size)
        log_fatal("no address is known for %s", peer_name(peer));
    return job_fetch_card(peer->id.rank, card);
}

struct peer *transports_introduce(struct process_id id, const void *card, size_t bytes)
{
    struct peer *peer = peer_by_id(id);
    free(peer->card);
    peer->card = memory_duplicate(card, bytes);
    peer->card_bytes = bytes;
    peer->has_parted = false;
    return peer;
}

static struct card read_card(struct peer *peer)
{
    union {
        struct card card;
        char room[JOB_CARD_BYTES];
    } fetched = {0};
    const struct card *card = &fetched.card;
    transports_card_of(peer, &fetched);
    snprintf(peer->host, sizeof peer->host, "%.*s", (int)sizeof card->host, card->host);
    return *card;
}

bool transports_is_on_this_machine(struct peer *peer)
{
    return read_card(peer).machine == own_card.machine;
}

const char *transports_name_of(struct peer *peer)
{
    if (!peer->host[0] && (peer->card || peer->index < job.size))
        read_card(peer);
    return peer_name(peer);
}

void transports_check_caller(const struct peer *peer, const struct transport *transport)
{
    if (peer->endpoint->transport != transport)
        log_fatal("%s calls over %s, but is reached over %s; set TERN_TRANSPORTS alike",
                  peer_name(peer), transport->name, peer->endpoint->transport->name);
}

bool transports_yield_to(const struct peer *peer)
{
    return process_id_precedes(peer->id, peer_own_id());
}

static struct endpoint *connect_by_card(struct peer *peer)
{
    const struct card fetched = read_card(peer);
    const struct card *card = &fetched;
    /* Within a job the launcher says who shares a node, so that pretend hosts use the network. */
    if (peer->index >= job.size && card->machine == own_card.machine &&
        has_opened(&own_card, SHM) && has_opened(card, SHM))
        return shm_transport.connect(peer, NULL, 0);
    for (int choice = VERBS; choice < CHOICES; choice++) {
        if (has_opened(&own_card, choice) && has_opened(card, choice))
            return choices[choice].transport->connect(peer, card->addresses[choice - VERBS],
                                                      card->address_bytes[choice - VERBS]);
    }
    log_fatal("no transport reaches %s with TERN_TRANSPORTS=%s; run `tern-info` on both hosts",
              peer_name(peer), settings.transports);
}

static void connect_peer(struct peer *peer)
{
    bool is_neighbour = peer->index < job.size && job_node_of(peer->index) == job_node_of(job.rank);
    if (peer->index == job.rank)
        peer_attach(peer, self_transport.connect(peer, NULL, 0));
    else if (is_neighbour && has_opened(&own_card, SHM))
        peer_attach(peer, shm_transport.connect(peer, NULL, 0));
    else
        peer_attach(peer, connect_by_card(peer));
}

/* A node's first rank speaks for all, unless it had better luck. */
static void explain_lone_failures(void)
{
    for (int choice = VERBS; choice < CHOICES && job.local_rank > 0; choice++) {
        if (has_opened(&own_card, choice) || !choices[choice].why_not[0])
            continue;
        int first = 0;
        while (job_node_of(first) != job_node_of(job.rank))
            first++;
        const struct card card = read_card(peer_at(first));
        if (has_opened(&card, choice))
            log_line("not using %s: %s", choices[choice].name, choices[choice].why_not);
    }
}

void transports_set_up(void)
{
    read_allowed_transports();
    peers_set_up(connect_peer);
    own_card = (struct card){.machine = ip_identify_network()};
    memcpy(own_card.host, job.host, sizeof own_card.host);
    open_choice(SHM);
    if (job.node_count > 1 || (job.size > 1 && !choices[SHM].allowed))
        transports_open_network();
    progress_set_up();

    char card[JOB_CARD_BYTES];
    job_publish_card(card, transports_card_of(peer_at(job.rank), card));
    explain_lone_failures();
}

static void explain_choice(int choice, FILE *line)
{
    if (choice == SHM)
        fprintf(line, "on this node");
    else
        fprintf(line, choices[SHM].allowed ? "on other nodes" : "with shm not allowed");
    if (choice == TCP)
        fprintf(line, choices[VERBS].allowed ? ", no RDMA between us" : ", verbs not allowed");
}

static void report(int choice)
{
    const struct transport *transport = choices[choice].transport;
    int peer_count = 0;
    uint64_t packets = 0;
    uint64_t bytes = 0;
    for (int index = 0; index < peers.count; index++) {
        const struct peer *peer = peers.slots[index];
        if (peer && peer->endpoint && peer->endpoint->transport == transport) {
            peer_count++;
            packets += peer->packets_sent;
            bytes += peer->bytes_sent + peer->bytes_offered;
        }
    }
    char text[1024] = "";
    FILE *line = peer_count ? fmemopen(text, sizeof text - 1, "w") : NULL;
    if (!line)
        return;
    fprintf(line, "%s to %d rank%s ", transport->name, peer_count, peer_count == 1 ? "" : "s");
    explain_choice(choice, line);
    fprintf(line, ": sent %" PRIu64 " messages, %" PRIu64 " bytes", packets, bytes);
    if (transport->report) {
        fprintf(line, "; ");
        transport->report(line);
    }
    fclose(line);
    log_line("%s", text);
}

void transports_tear_down(void)
{
    progress_drain();
    progress_tear_down();
    for (int choice = 0; choice < CHOICES; choice++) {
        if (settings.report)
            report(choice);
    }
    for (int choice = 0; choice < CHOICES; choice++) {
        if (has_opened(&own_card, choice))
            choices[choice].transport->close();
        choices[choice].tried = false;
    }
    peers_tear_down();
}
