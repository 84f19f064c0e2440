/* Each rank calls its own TCP listener, on loopback, as a stranger would. Two ranks. */
#include "tests/network/pattern.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

static in_port_t own_port(void)
{
    for (int fd = 3; fd < 256; fd++) {
        int listens = 0;
        struct sockaddr_in6 address = {0};
        getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
        bool is_inherited = !(fcntl(fd, F_GETFD) & FD_CLOEXEC); /* from the launcher */
        if (listens && !is_inherited &&
            (address.sin6_family == AF_INET6 || address.sin6_family == AF_INET))
            return address.sin6_port;
    }
    CHECK(!"this process listens on TCP");
    return 0;
}

static int call_self(void)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = own_port(), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQUAL(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static void silent_callers_keep_no_peer_out(void)
{
    int callers[200];
    char buffer[64];
    for (int i = 0; i < 200; i++)
        callers[i] = call_self();
    pattern_transfer(buffer, sizeof buffer);
    CHECK_EQUAL(recv(callers[0], buffer, 1, 0), 0);
    for (int i = 0; i < 200; i++)
        close(callers[i]);
}

static void garbage_gets_no_answer(void)
{
    char buffer[4096];
    for (size_t bytes = 1; bytes <= sizeof buffer; bytes *= 2) {
        int fd = call_self();
        pattern_fill(buffer, bytes, bytes);
        CHECK_EQUAL(send(fd, buffer, bytes, MSG_NOSIGNAL), bytes);
        shutdown(fd, SHUT_WR);
        CHECK(recv(fd, buffer, 1, 0) <= 0);
        close(fd);
        pattern_transfer(buffer, bytes);
    }
}

/* Calls are taken in turn, so the first has been once the second is dismissed. */
static void a_silent_caller_may_stay_to_the_end(void)
{
    call_self();
    int second = call_self();
    shutdown(second, SHUT_WR);
    CHECK_EQUAL(recv(second, &(char){0}, 1, 0), 0);
    close(second);
}

RUN_TESTS(TEST(silent_callers_keep_no_peer_out), TEST(garbage_gets_no_answer),
          TEST(a_silent_caller_may_stay_to_the_end))
