/* The fabric: the file STANDIN_FABRIC, which holds an inbox for each process. A process owns its
 * inbox by a lock on one byte of the file, so others can tell when it has died. */
#include "tests/standin/standin.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_NODES = 1024,
    INBOX_BYTES = 256 * 1024
};

struct inbox {
    pthread_mutex_t writers;
    _Atomic uint64_t written;
    _Atomic uint64_t consumed;
    atomic_int sleeping;
    atomic_bool cut;
    char bytes[INBOX_BYTES];
};

static struct fabric {
    atomic_uint joined;
    struct inbox inboxes[MAX_NODES];
} * fabric;

static int file;
static struct inbox *own;
static int messages_sent;

static struct flock lock_of(const struct inbox *inbox)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = inbox - fabric->inboxes, .l_len = 1};
}

int wire_join(void)
{
    const char *path = getenv("STANDIN_FABRIC");
    file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    require(file >= 0 && ftruncate(file, sizeof *fabric) == 0, "STANDIN_FABRIC names a file");
    fabric = mmap(NULL, sizeof *fabric, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(fabric != MAP_FAILED, "the fabric can be mapped");
    madvise(fabric, sizeof *fabric, MADV_RANDOM);
    unsigned node = fabric->joined++;
    require(node < MAX_NODES, "a fabric serves 1024 processes");
    own = &fabric->inboxes[node];
    struct flock lock = lock_of(own);
    require(fcntl(file, F_SETLK, &lock) == 0, "the fabric can be locked");

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&own->writers, &attributes);
    return (int)node;
}

/* NULL if no cable leads there. */
static struct inbox *inbox_at(uint16_t lid)
{
    unsigned node = lid / MAX_DEVICES - 1U;
    if (node >= MAX_NODES || lid % MAX_DEVICES == options.isolated_device || own->cut)
        return NULL;
    return fabric->inboxes[node].cut ? NULL : &fabric->inboxes[node];
}

bool wire_reaches(uint16_t lid)
{
    const struct inbox *inbox = inbox_at(lid);
    if (!inbox || inbox == own)
        return inbox;
    struct flock lock = lock_of(inbox);
    return fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static void wake(struct inbox *inbox)
{
    if (inbox->sleeping && atomic_exchange(&inbox->sleeping, 0))
        syscall(SYS_futex, &inbox->sleeping, FUTEX_WAKE, 1);
}

static size_t before_the_end(uint64_t position, size_t bytes)
{
    size_t room = INBOX_BYTES - position % INBOX_BYTES;
    return bytes < room ? bytes : room;
}

static void put(struct inbox *inbox, uint64_t position, const void *from, size_t bytes)
{
    size_t first = before_the_end(position, bytes);
    memcpy(inbox->bytes + position % INBOX_BYTES, from, first);
    memcpy(inbox->bytes, (const char *)from + first, bytes - first);
}

static void get(uint64_t position, void *to, size_t bytes)
{
    size_t first = before_the_end(position, bytes);
    memcpy(to, own->bytes + position % INBOX_BYTES, first);
    memcpy((char *)to + first, own->bytes, bytes - first);
}

bool wire_send(const struct message *message, const void *data)
{
    struct inbox *inbox = inbox_at(message->to_lid);
    if (!inbox)
        return true;
    if (pthread_mutex_lock(&inbox->writers) == EOWNERDEAD)
        pthread_mutex_consistent(&inbox->writers);
    uint64_t end = inbox->written + sizeof *message + message->bytes;
    bool fits = end - inbox->consumed <= INBOX_BYTES;
    if (fits) {
        put(inbox, inbox->written, message, sizeof *message);
        put(inbox, end - message->bytes, data, message->bytes);
        inbox->written = end;
    }
    pthread_mutex_unlock(&inbox->writers);
    wake(inbox);
    if (fits && ++messages_sent == options.cut_after)
        own->cut = true;
    return fits;
}

EXPORT void standin_cut_link(void)
{
    own->cut = true;
}

struct message *wire_receive(void)
{
    if (own->consumed == own->written)
        return NULL;
    struct message header;
    get(own->consumed, &header, sizeof header);
    struct message *message = malloc(sizeof header + header.bytes);
    require(message, "memory suffices");
    get(own->consumed, message, sizeof header + header.bytes);
    own->consumed += sizeof header + header.bytes;
    return message;
}

void wire_wake(void)
{
    wake(own);
}

void wire_prepare_to_sleep(void)
{
    own->sleeping = 1;
}

void wire_sleep(long nanoseconds)
{
    syscall(SYS_futex, &own->sleeping, FUTEX_WAIT, 1, &(struct timespec){.tv_nsec = nanoseconds});
}
