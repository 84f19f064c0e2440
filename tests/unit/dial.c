/* A TCP call persists until the right listener answers. The test plays that one, on loopback. */
#include "transports/tcp/dial.h"

#include "core/base/lock.h"
#include "core/base/settings.h"
#include "core/p2p/peer.h"

#include <arpa/inet.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

static struct tcp_address address = {.token = 1, .proof = 2, .network = 3, .count = 2};
static int listener;
static struct dial dial;
static sem_t connections;

static void on_connected(UNUSED struct dial *connected, int fd)
{
    close(fd);
    sem_post(&connections);
}

static void start_dialling(enum call_purpose purpose)
{
    lock_acquire();
    dial = (struct dial){peer_at(1), &address, purpose, .connected = on_connected};
    dial_start(&dial);
    lock_release();
}

/* Returns the socket of the next call, once it has shown the token. */
static int take_call(void)
{
    struct greeting greeting;
    int fd = accept(listener, NULL, NULL);
    assert_int_equal(recv(fd, &greeting, sizeof greeting, MSG_WAITALL), sizeof greeting);
    assert_int_equal(greeting.token, address.token);
    return fd;
}

static void reply(int fd, uint64_t proof)
{
    assert_int_equal(write(fd, &(struct reply){proof, true}, sizeof(struct reply)),
                     sizeof(struct reply));
}

static void expect_hang_up(int fd)
{
    assert_int_equal(recv(fd, &(char){0}, 1, 0), 0);
    close(fd);
}

static void accept_next_call(void)
{
    int fd = take_call();
    assert_int_equal(sem_trywait(&connections), -1);
    reply(fd, address.proof);
    assert_int_equal(sem_wait(&connections), 0);
    close(fd);
}

static void an_address_that_refuses_is_passed_over(UNUSED void **state)
{
    start_dialling(CALL_STREAM);
    accept_next_call();
    assert_true(dial.tries > 1);
}

static void a_listener_that_hangs_up_is_called_again(UNUSED void **state)
{
    start_dialling(CALL_STREAM);
    close(take_call());
    accept_next_call();
}

static void a_listener_without_the_proof_is_not_believed(UNUSED void **state)
{
    start_dialling(CALL_STREAM);
    int fd = take_call();
    reply(fd, address.proof + 1);
    expect_hang_up(fd);
    accept_next_call();
}

static void an_unanswered_bell_is_given_up_quietly(UNUSED void **state)
{
    settings.network_timeout = 1;
    start_dialling(CALL_BELL);
    expect_hang_up(take_call());
    assert_int_equal(sem_trywait(&connections), -1);
}

/* Of its two addresses, only the second listens. The first is bound, so that nobody else does. */
static void listen_on_loopback(void)
{
    for (int i = 0; i < address.count; i++) {
        struct sockaddr_in own = {AF_INET, address.port,
                                  .sin_addr = {htonl(INADDR_LOOPBACK + 1 + i)}};
        listener = socket(AF_INET, SOCK_STREAM, 0);
        assert_int_equal(bind(listener, (struct sockaddr *)&own, sizeof own), 0);
        getsockname(listener, (struct sockaddr *)&own, &(socklen_t){sizeof own});
        address.port = own.sin_port;
        address.addresses[i] = ip_from_socket_address((struct sockaddr *)&own);
    }
    assert_int_equal(listen(listener, 1), 0);
}

static int64_t stay_parked(void)
{
    return 0;
}

int main(void)
{
    settings_load();
    job.size = 2;
    peers_set_up(NULL);
    sem_init(&connections, false, 0);
    listen_on_loopback();
    assert_true(dials_set_up());
    helper_start(stay_parked);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_that_refuses_is_passed_over),
        cmocka_unit_test(a_listener_that_hangs_up_is_called_again),
        cmocka_unit_test(a_listener_without_the_proof_is_not_believed),
        cmocka_unit_test(an_unanswered_bell_is_given_up_quietly),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    helper_stop();
    return failures;
}
