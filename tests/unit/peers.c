/* The transports' answer to peers that no job of one version and one user has. This process is
 * rank 0 of 2, and plays the other parts too. */
#include "core/base/settings.h"
#include "tests/unit/fatal.h"
#include "transports/secret.h"
#include "transports/shm/segment.h"
#include "transports/tcp/stream.h"
#include "transports/transports.h"
#include "transports/verbs/opening.h"

#include <errno.h>
#include <signal.h>

enum {
    NOBODY = 65534
};

static void map_an_inbox_of_another_size(void)
{
    segment_create(SEGMENT_INBOX, 4096, &(struct segment_offer *){0});
    shm_transport.connect(peer_at(0), NULL, 0);
}

static void read_a_short_tcp_address(void)
{
    tcp_transport.connect(peer_at(1), &tcp_own_address, sizeof tcp_own_address - 8);
}

static void read_a_short_verbs_address(void)
{
    verbs_transport.connect(peer_at(1), &(struct verbs_address){.gid_count = 1}, 16);
}

static void another_version_is_named(UNUSED void **state)
{
    assert_fatal(map_an_inbox_of_another_size, "rank 0 runs another version of Tern");
    assert_fatal(read_a_short_tcp_address, "rank 1 has a TCP address from another version");
    assert_fatal(read_a_short_verbs_address, "rank 1 has a verbs address from another version");
}

static void map_a_missing_inbox(void)
{
    shm_transport.connect(peer_at(1), NULL, 0);
}

static void a_neighbour_that_has_gone_is_named(UNUSED void **state)
{
    assert_fatal(map_a_missing_inbox, "shared memory of rank 1: Connection refused");
}

static void another_users_segment_is_not_mapped(UNUSED void **state)
{
    if (geteuid() != 0)
        skip(); /* only root can become another user */
    pid_t child = fork();
    if (child == 0) {
        if (setuid(NOBODY) == 0 && segment_create(1, 4096, &(struct segment_offer *){0}))
            raise(SIGSTOP);
        _exit(0);
    }
    waitpid(child, NULL, WUNTRACED);
    void *mapping = segment_map(peer_own_id(), 1, &(size_t){0});
    int error = errno;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_null(mapping);
    assert_int_equal(error, EACCES);
}

static void ask_for_a_card_that_never_came(void)
{
    char card[JOB_CARD_BYTES];
    transports_card_of(peer_by_id((struct process_id){.job = job.id + 1, .rank = 4}), card);
}

static void a_process_that_was_never_introduced_is_named(UNUSED void **state)
{
    assert_fatal(ask_for_a_card_that_never_came, "no address is known for rank 4 of another job");
}

static struct stream *stream_to_rank_1(void)
{
    return stream_for_call(&(struct greeting){.caller = peer_id_at(1)});
}

static bool takes_verbs_request_from(int rank)
{
    own_address.gid_count = 1;
    struct handshake request = {.kind = HANDSHAKE_REQUEST, .sender = {job.id, rank}};
    return opening_on_request(&request, &(struct handshake){0});
}

static void be_called_over_both_networks(void)
{
    stream_to_rank_1();
    takes_verbs_request_from(1);
}

static void a_caller_keeps_to_one_transport(UNUSED void **state)
{
    assert_fatal(be_called_over_both_networks, "rank 1 calls over verbs, but is reached over tcp");
}

static void a_rank_that_the_job_lacks_is_turned_away(UNUSED void **state)
{
    assert_false(takes_verbs_request_from(2));
    assert_null(stream_for_call(&(struct greeting){.caller = {job.id, 2}}));
}

static void send_after_goodbye(void)
{
    struct stream *stream = stream_to_rank_1();
    stream->ended = true;
    stream_reserve(&stream->endpoint, 8);
}

static void nothing_is_sent_to_a_rank_that_has_finalized(UNUSED void **state)
{
    assert_fatal(send_after_goodbye, "cannot send to rank 1, which has finalized");
}

/* The transport is not open, so it has no epoll set. */
static void adopt_a_socket(void)
{
    stream_adopt(stream_to_rank_1(), tcp_create_socket(AF_INET));
}

static void a_socket_that_cannot_be_watched_is_not_left_unread(UNUSED void **state)
{
    assert_fatal(adopt_a_socket, "cannot watch a TCP socket");
}

static bool entropy_is_denied;

/* In place of libc's. */
int getentropy(void *buffer, size_t length)
{
    return !entropy_is_denied && getrandom(buffer, length, 0) == (ssize_t)length ? 0 : -1;
}

static void listen_without_entropy(void)
{
    entropy_is_denied = true;
    tcp_create_listener(&(struct tcp_address){0});
}

static void nobody_listens_with_a_token_that_could_be_guessed(UNUSED void **state)
{
    assert_fatal(listen_without_entropy, "cannot get random bytes from the kernel");
}

int main(void)
{
    settings_load();
    job = (struct job){.id = secret_create(), .size = 2};
    peers_set_up(NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_version_is_named),
        cmocka_unit_test(a_neighbour_that_has_gone_is_named),
        cmocka_unit_test(another_users_segment_is_not_mapped),
        cmocka_unit_test(a_process_that_was_never_introduced_is_named),
        cmocka_unit_test(a_caller_keeps_to_one_transport),
        cmocka_unit_test(a_rank_that_the_job_lacks_is_turned_away),
        cmocka_unit_test(nothing_is_sent_to_a_rank_that_has_finalized),
        cmocka_unit_test(a_socket_that_cannot_be_watched_is_not_left_unread),
        cmocka_unit_test(nobody_listens_with_a_token_that_could_be_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
