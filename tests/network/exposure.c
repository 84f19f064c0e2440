/* Watches what the library registers, by standing in front of libibverbs. Two ranks. */
#include "tests/network/pattern.h"

#include <dlfcn.h>
#include <infiniband/verbs.h>

#undef ibv_reg_mr

enum {
    BYTES = 100000,
    REMOTE = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
    RING_BYTES = 16 * 64 * 192,
};

static struct exposure {
    void *address;
    size_t bytes;
    unsigned access;
} exposures[16];
static int exposure_count;

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t bytes, uint64_t iova,
                                unsigned access)
{
    if (access & REMOTE) {
        CHECK(exposure_count < 16);
        exposures[exposure_count++] = (struct exposure){address, bytes, access & REMOTE};
    }
    struct ibv_mr *(*next)(struct ibv_pd *, void *, size_t, int) = dlsym(RTLD_NEXT, "ibv_reg_mr");
    CHECK(iova == (uintptr_t)address);
    return next(pd, address, bytes, (int)access);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t bytes, int access)
{
    return ibv_reg_mr_iova2(pd, address, bytes, (uintptr_t)address, access);
}

static void a_message_exposes_only_its_own_bytes_for_reading(void)
{
    char *block = malloc(BYTES + 200);
    pattern_transfer(block + 100, BYTES);
    CHECK_EQUAL(exposure_count, rank == 0);
    CHECK(rank != 0 || (exposures->address == block + 100 && exposures->bytes == BYTES &&
                        exposures->access == IBV_ACCESS_REMOTE_READ));
    free(block);
}

/* For STANDIN_IN_ORDER=1. */
static void small_messages_expose_only_the_rings_for_writing(void)
{
    char buffer[8];
    exposure_count = 0;
    for (int i = 0; i < 500; i++)
        pattern_transfer(buffer, sizeof buffer);
    CHECK_EQUAL(exposure_count, 1);
    CHECK(exposures->bytes == RING_BYTES && exposures->access == IBV_ACCESS_REMOTE_WRITE);
}

RUN_TESTS(TEST(a_message_exposes_only_its_own_bytes_for_reading),
          TEST(small_messages_expose_only_the_rings_for_writing))
