/* Protection domains and registered memory. A region is a fixed buffer of io_uring, which pins its
 * pages as an adapter does: after the address is mapped anew, it still holds the old ones. What
 * io_uring will not pin is reached by its address. */
#include "tests/standin/standin.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#undef ibv_reg_mr

enum {
    MAX_REGIONS = 16384
};

struct region {
    struct ibv_mr verbs;
    unsigned access;
    bool pinned;
};

static struct region *regions[MAX_REGIONS];
static uint32_t registrations;
static size_t locked_bytes;
static struct io_uring ring;
static int passage[2] = {-1, -1}; /* a pipe, through which bytes enter and leave pinned pages */
static bool can_pin;
static bool protects_from_fork;

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    LOCKED;
    if (passage[0] < 0)
        can_pin = pipe2(passage, O_CLOEXEC) == 0 && io_uring_queue_init(2, &ring, 0) == 0 &&
                  io_uring_register_buffers_sparse(&ring, MAX_REGIONS) == 0;
    if (strikes(__func__))
        return NULL;
    struct ibv_pd *pd = object_create(context, sizeof *pd);
    pd->context = context;
    return pd;
}

EXPORT int ibv_dealloc_pd(struct ibv_pd *pd)
{
    LOCKED;
    return object_destroy(pd->context, pd);
}

static bool pin(uint32_t index, void *address, size_t bytes)
{
    struct iovec range = {address, bytes};
    return can_pin && io_uring_register_buffers_update_tag(&ring, index, &range, NULL, 1) == 1;
}

static struct iovec pages_of(void *address, size_t bytes)
{
    size_t page = getpagesize();
    size_t before = (uintptr_t)address % page;
    return (struct iovec){(char *)address - before, (before + bytes + page - 1) / page * page};
}

/* A limit that is not enforced is not shown either, so that tests do not depend on the host's.
 * The sanitizers call this before they are ready. */
EXPORT __attribute__((no_sanitize("address", "thread"))) int getrlimit(__rlimit_resource_t resource,
                                                                       struct rlimit *limit)
{
    int result = (int)syscall(SYS_prlimit64, 0, resource, NULL, limit);
    if (resource == RLIMIT_MEMLOCK && !options.counts_memlock)
        *limit = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    return result;
}

bool memory_charge(size_t bytes)
{
    struct rlimit limit;
    bool fits = getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && locked_bytes + bytes <= limit.rlim_cur;
    locked_bytes += fits ? bytes : 0;
    errno = ENOMEM;
    return fits;
}

void memory_refund(size_t bytes)
{
    locked_bytes -= bytes;
}

EXPORT enum ibv_fork_status ibv_is_fork_initialized(void)
{
    if (!options.old_kernel)
        return IBV_FORK_UNNEEDED;
    return protects_from_fork ? IBV_FORK_ENABLED : IBV_FORK_DISABLED;
}

EXPORT int ibv_fork_init(void)
{
    LOCKED;
    require(options.old_kernel, "fork protection, which has a cost, is used only where needed");
    protects_from_fork = true;
    return 0;
}

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t bytes, int access)
{
    LOCKED;
    bool writable = access & IBV_ACCESS_LOCAL_WRITE;
    require(bytes, "a region is not empty");
    require(writable || !(access & IBV_ACCESS_REMOTE_WRITE), "remote write needs local write");
    require(protects_from_fork || !options.old_kernel, "ibv_fork_init precedes any registration");
    uint32_t index = 0;
    while (index < MAX_REGIONS && regions[index])
        index++;
    struct iovec pages = pages_of(address, bytes);
    if (index == MAX_REGIONS || strikes(__func__) || !memory_charge(pages.iov_len))
        return NULL;
    bool pinned = pin(index, address, bytes);
    int populate = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    if (!pinned && madvise(pages.iov_base, pages.iov_len, populate) != 0) {
        memory_refund(pages.iov_len);
        errno = EFAULT;
        return NULL;
    }
    uint32_t key = ++registrations * MAX_REGIONS + index;
    regions[index] = object_create(pd->context, sizeof(struct region));
    *regions[index] =
        (struct region){{pd->context, pd, address, bytes, index, key, key}, access, pinned};
    return &regions[index]->verbs;
}

EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t bytes,
                                       uint64_t iova, unsigned access)
{
    require(iova == (uintptr_t)address, "regions are addressed as the process addresses them");
    return ibv_reg_mr(pd, address, bytes, (int)access);
}

EXPORT int ibv_dereg_mr(struct ibv_mr *mr)
{
    LOCKED;
    if (regions[mr->handle]->pinned)
        require(pin(mr->handle, NULL, 0), "pages can be unpinned");
    regions[mr->handle] = NULL;
    memory_refund(pages_of(mr->addr, mr->length).iov_len);
    return object_destroy(mr->context, mr);
}

bool memory_allows(const struct ibv_pd *pd, struct ibv_sge range, unsigned access)
{
    const struct region *region = regions[range.lkey % MAX_REGIONS];
    if (!range.length)
        return true;
    if (!region || region->verbs.lkey != range.lkey || region->verbs.pd != pd)
        return false;
    uint64_t offset = range.addr - (uintptr_t)region->verbs.addr;
    return (region->access & access) == access && offset <= region->verbs.length &&
           range.length <= region->verbs.length - offset;
}

static void move_pinned(int operation, int fd, struct iovec range, uint32_t key)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring);
    io_uring_prep_rw(operation, entry, fd, range.iov_base, range.iov_len, 0);
    entry->buf_index = key % MAX_REGIONS;
    io_uring_submit(&ring);
    struct io_uring_cqe *result;
    while (io_uring_wait_cqe(&ring, &result) != 0)
        continue;
    require(result->res == (int)range.iov_len, "pinned pages can be reached");
    io_uring_cqe_seen(&ring, result);
}

void memory_read(struct ibv_sge range, uint32_t offset, void *to, uint32_t bytes)
{
    struct iovec place = {(char *)(uintptr_t)range.addr + offset, bytes};
    if (bytes && regions[range.lkey % MAX_REGIONS]->pinned) {
        move_pinned(IORING_OP_WRITE_FIXED, passage[1], place, range.lkey);
        require(read(passage[0], to, bytes) == bytes, "a fragment fits a pipe");
    } else if (bytes) {
        memcpy(to, place.iov_base, bytes);
    }
}

void memory_write(struct ibv_sge range, uint32_t offset, const void *from, uint32_t bytes)
{
    struct iovec place = {(char *)(uintptr_t)range.addr + offset, bytes};
    if (bytes && regions[range.lkey % MAX_REGIONS]->pinned) {
        require(write(passage[1], from, bytes) == bytes, "a fragment fits a pipe");
        move_pinned(IORING_OP_READ_FIXED, passage[0], place, range.lkey);
    } else if (bytes) {
        memcpy(place.iov_base, from, bytes);
    }
}
