/* Creates shared segments and passes their descriptors between processes. */
#include "transports/shm/segment.h"

#include "core/base/descriptors.h"
#include "core/base/helper.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/p2p/peer.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct segment_offer {
    struct watch listener;
    int memory;
    uint64_t number;
    LIST_ENTRY(segment_offer) link;
};

static LIST_HEAD(, segment_offer) offers;
static int offer_count;

/* The helper serves without the library lock. This keeps it from descriptors that were closed. */
static pthread_mutex_t serving = PTHREAD_MUTEX_INITIALIZER;

struct address {
    struct sockaddr_un name;
    socklen_t length;
};

static struct address address_of(struct process_id owner, uint64_t number)
{
    struct address address = {.name.sun_family = AF_UNIX};
    int length = snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1,
                          "tern-%016" PRIx64 "-%d-%" PRIu64, owner.job, owner.rank, number);
    address.length = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return address;
}

static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid();
}

static void close_keeping_errno(int fd)
{
    int error = errno;
    if (fd >= 0)
        close(fd);
    errno = error;
}

/* One byte and one descriptor. */
struct parcel {
    struct msghdr message;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *parcel_init(struct parcel *parcel)
{
    *parcel = (struct parcel){.data = {&parcel->byte, 1}};
    parcel->message = (struct msghdr){.msg_iov = &parcel->data,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = sizeof parcel->control};
    return (struct cmsghdr *)parcel->control;
}

static void send_descriptor(int connection, int fd)
{
    struct parcel parcel;
    struct cmsghdr *header = parcel_init(&parcel);
    header->cmsg_len = CMSG_LEN(sizeof fd);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    sendmsg(connection, &parcel.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int receive_descriptor(int connection)
{
    struct parcel parcel;
    struct cmsghdr *header = parcel_init(&parcel);
    int fd = -1;
    if (recvmsg(connection, &parcel.message, MSG_CMSG_CLOEXEC) == 1 &&
        header->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    else
        errno = parcel.message.msg_flags & MSG_CTRUNC ? EMFILE : ECONNRESET;
    return fd;
}

static void serve(struct segment_offer *offer)
{
    int connection;
    pthread_mutex_lock(&serving);
    while ((connection = NEW_DESCRIPTOR(accept4(offer->listener.fd, NULL, NULL, SOCK_CLOEXEC))) >=
           0) {
        if (is_same_user(connection))
            send_descriptor(connection, offer->memory);
        close(connection);
    }
    if (errno == EMFILE || errno == ENFILE)
        log_fatal("cannot answer a neighbour: %m (see ulimit -n)");
    pthread_mutex_unlock(&serving);
}

static void on_connection(struct watch *listener, UNUSED uint32_t events)
{
    struct segment_offer *offer = CONTAINER_OF(listener, struct segment_offer, listener);
    serve(offer);
    if (offer->number == SEGMENT_INBOX)
        progress_request();
}

static int create_socket(int flags)
{
    return NEW_DESCRIPTOR(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
}

static int listen_for(uint64_t number)
{
    struct address address = address_of(peer_own_id(), number);
    int fd = create_socket(SOCK_NONBLOCK);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address.name, address.length) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    close_keeping_errno(fd);
    return -1;
}

static void *map_descriptor(int fd, size_t bytes)
{
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

void *segment_create(uint64_t number, size_t bytes, struct segment_offer **result)
{
    int memory = NEW_DESCRIPTOR(memfd_create("tern", MFD_CLOEXEC));
    int listener = memory >= 0 && ftruncate(memory, (off_t)bytes) == 0 ? listen_for(number) : -1;
    void *mapping = listener >= 0 ? map_descriptor(memory, bytes) : NULL;
    if (!mapping) {
        close_keeping_errno(listener);
        close_keeping_errno(memory);
        return NULL;
    }
    struct segment_offer *offer = memory_allocate(sizeof *offer);
    *offer = (struct segment_offer){{listener, on_connection}, memory, number, {0}};
    LIST_INSERT_HEAD(&offers, offer, link);
    offer_count++;
    helper_watch(&offer->listener, EPOLLIN);
    *result = offer;
    return mapping;
}

void segment_withdraw(struct segment_offer *offer)
{
    LIST_REMOVE(offer, link);
    offer_count--;
    helper_unwatch(&offer->listener);
    pthread_mutex_lock(&serving);
    close(offer->listener.fd);
    close(offer->memory);
    offer->listener.fd = -1;
    pthread_mutex_unlock(&serving);
    helper_free_later(offer);
}

static int connect_to(struct process_id owner, uint64_t number, int flags)
{
    struct address address = address_of(owner, number);
    int fd = create_socket(flags);
    if (fd >= 0 &&
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address.name, address.length)) == 0)
        return fd;
    close_keeping_errno(fd);
    return -1;
}

/* Our helper may be waiting for the lock that we hold, and the owner's likewise while the owner
 * waits for us. So whoever waits here serves this process's offers meanwhile. */
static void serve_until_readable(int connection)
{
    struct pollfd *waits = memory_zeroed(offer_count + 1, sizeof *waits);
    struct segment_offer *offer;
    int count = 0;
    waits[count++] = (struct pollfd){.fd = connection, .events = POLLIN};
    LIST_FOREACH (offer, &offers, link)
        waits[count++] = (struct pollfd){.fd = offer->listener.fd, .events = POLLIN};
    while (poll(waits, count, -1) <= 0 || !waits[0].revents) {
        LIST_FOREACH (offer, &offers, link)
            serve(offer);
        progress_expect_work(); /* in case one of those was a knock */
    }
    free(waits);
}

static int fetch_descriptor(struct process_id owner, uint64_t number)
{
    int connection = connect_to(owner, number, 0);
    if (connection < 0)
        return -1;
    int memory = -1;
    if (is_same_user(connection)) {
        serve_until_readable(connection);
        memory = receive_descriptor(connection);
    } else {
        errno = EACCES;
    }
    close_keeping_errno(connection);
    return memory;
}

void *segment_map(struct process_id owner, uint64_t number, size_t *bytes)
{
    int memory = NEW_DESCRIPTOR(fetch_descriptor(owner, number));
    struct stat status;
    if (memory < 0 || fstat(memory, &status) != 0)
        return NULL;
    *bytes = status.st_size;
    void *mapping = map_descriptor(memory, *bytes);
    close_keeping_errno(memory);
    return mapping;
}

void segment_knock(struct process_id owner)
{
    close_keeping_errno(connect_to(owner, SEGMENT_INBOX, SOCK_NONBLOCK));
}
