/* The verbs transport's table, its start and its end. docs/rdma.md describes the whole. */
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/transports.h"
#include "transports/verbs/allowance.h"
#include "transports/verbs/closing.h"
#include "transports/verbs/packets.h"
#include "transports/verbs/regions.h"
#include "transports/verbs/rings.h"
#include "transports/verbs/transfers.h"

#include <inttypes.h>

_Static_assert(sizeof(struct verbs_address) <= TRANSPORT_ADDRESS_BYTES, "fits the card");

static void check_settings(void)
{
    settings_require_range(&settings.network_timeout, 1, 3600);
    settings_require_range(&settings.verbs_rails, 1, MAX_RAILS);
    settings_require_range(&settings.verbs_gid_index, -1, UINT8_MAX);
    settings_require_range(&settings.verbs_pkey, -1, UINT16_MAX);
    settings_require_range(&settings.verbs_service_level, 0, 15);
    settings_require_range(&settings.verbs_traffic_class, -1, UINT8_MAX);
    settings_require_range(&settings.verbs_connections, FEWEST_SLOTS, UINT16_MAX);
    settings_require_range(&settings.verbs_receive_buffers, 64, 16384);
    settings_require_range(&settings.verbs_rings, 0, 1024);
    settings_require_range(&settings.verbs_cache_entries, 0, 1 << 20);
    settings_require_range(&settings.verbs_mtu, 256, 4096);
    if (__builtin_popcountll(settings.verbs_mtu) != 1)
        log_fatal("TERN_VERBS_MTU is %" PRId64 "; it takes a power of two", settings.verbs_mtu);
}

static void release_everything(void)
{
    connections_tear_down();
    handshake_tear_down();
    regions_tear_down();
    rings_tear_down();
    buffers_destroy();
    rails_close();
}

static int verbs_open(void *address, char *why, size_t why_capacity)
{
    check_settings();
    allowance_measure();
    if (!rails_open(why, why_capacity))
        return -1;
    const char *failed = buffers_create();
    if (!failed)
        failed = handshake_listen();
    if (!failed)
        failed = connections_set_up();
    if (failed) {
        snprintf(why, why_capacity, "%s: cannot %s: %m", rails[0].port.name, failed);
        release_everything();
        return -1;
    }
    regions_set_up();
    rails_start_watching();
    handshake_start_watching();
    memcpy(address, &own_address, sizeof own_address);
    return sizeof own_address;
}

static void verbs_close(void)
{
    closing_close_all();
    release_everything();
}

static struct endpoint *verbs_connect(struct peer *peer, const void *address, size_t bytes)
{
    struct connection *connection = connection_create(peer);
    if (bytes == sizeof connection->address)
        memcpy(&connection->address, address, bytes);
    if (connection->address.gid_count - 1U >= PORT_MAX_GIDS)
        log_fatal("%s has a verbs address from another version of Tern", peer_name(peer));
    return &connection->endpoint;
}

static void verbs_arm(void)
{
    rings_recall();
    rails_arm();
}

/* Opening and closing wake the peer by themselves. */
static void verbs_nudge(struct endpoint *endpoint)
{
    struct connection *connection = CONTAINER_OF(endpoint, struct connection, endpoint);
    if (connection->state == CONNECTION_OPEN)
        chores_send_control(connection, CONTROL_NUDGE);
}

static bool verbs_busy(void)
{
    return transfers_unfinished || !TAILQ_EMPTY(&connections.chores);
}

static bool verbs_prefers_read(UNUSED struct endpoint *endpoint, size_t bytes)
{
    return (int64_t)bytes >= settings.verbs_read_from;
}

static void verbs_report(FILE *line)
{
    for (int i = 0; i < rail_count; i++)
        fprintf(line, "%s moved %" PRIu64 " bytes by RDMA, ", rails[i].port.name,
                transfer_bytes[i]);
    fprintf(line, "%" PRIu64 " connections (%d at once, %" PRIu64 " evicted), ", connections.made,
            connections.most_at_once, connections.evicted);
    fprintf(line, "%" PRIu64 " packets by ring, ", ring_packets);
    fprintf(line,
            "registration cache: %" PRIu64 " hits, %" PRIu64 " misses, %" PRIu64
            " evicted, %" PRIu64 " refused%s",
            region_counts.hits, region_counts.misses, region_counts.evictions,
            region_counts.refusals, monitor_is_denied() ? " (off: userfaultfd is denied)" : "");
    if (region_counts.doubts)
        fprintf(line, " (%" PRIu64 " of the misses are due to page faults)", region_counts.doubts);
}

const struct transport verbs_transport = {
    .name = "verbs",
    .open = verbs_open,
    .close = verbs_close,
    .connect = verbs_connect,
    .poll = packets_poll,
    .arm = verbs_arm,
    .nudge = verbs_nudge,
    .busy = verbs_busy,
    .region_acquire = regions_acquire,
    .region_release = regions_release,
    .read = transfers_read,
    .write = transfers_write,
    .prefers_read = verbs_prefers_read,
    .report = verbs_report,
};
