/* Each rank has a child call the rank's own shared-memory socket. Two ranks on a node, as root. */
#include "tests/network/pattern.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
    CANNOT_CALL = 2
};

static socklen_t own_listener(struct sockaddr_un *address)
{
    for (int fd = 3; fd < 256; fd++) {
        int listens = 0;
        socklen_t length = sizeof *address;
        getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        if (listens && getsockname(fd, (struct sockaddr *)address, &length) == 0 &&
            address->sun_family == AF_UNIX && strncmp(address->sun_path + 1, "tern-", 5) == 0)
            return length;
    }
    CHECK(!"this process offers shared memory");
    return 0;
}

/* One byte comes with the segment's descriptor. */
static int bytes_sent_to(uid_t user)
{
    struct sockaddr_un address = {0};
    socklen_t length = own_listener(&address);
    pid_t child = fork();
    if (child == 0) {
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        if (setuid(user) != 0 || connect(fd, (struct sockaddr *)&address, length) != 0)
            _exit(CANNOT_CALL);
        _exit((int)read(fd, &(char){0}, 1));
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void only_the_same_user_gets_the_segment(void)
{
    char buffer[64];
    CHECK_EQUAL(bytes_sent_to(NOBODY), 0);
    CHECK_EQUAL(bytes_sent_to(geteuid()), 1);
    pattern_transfer(buffer, sizeof buffer);
}

RUN_TESTS(TEST(only_the_same_user_gets_the_segment))
