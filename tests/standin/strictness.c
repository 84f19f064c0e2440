/* Shows that the stand-in punishes the faults that it is there to find. It is linked in directly,
 * and two queue pairs of one process talk. */
#include <infiniband/verbs.h>
#include <liburing.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

enum {
    DEPTH = 4,
    BYTES = 4096,
    ANY_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
};

static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_qp *qp;
static struct ibv_mr *source;
static struct ibv_mr *target;

static char *map(void *address, int flags)
{
    return mmap(address, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static int open_device(void **state)
{
    (void)state;
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("fabric", 0));
    setenv("STANDIN_FABRIC", path, true);
    struct ibv_device **devices = ibv_get_device_list(NULL);
    pd = ibv_alloc_pd(ibv_open_device(devices[0]));
    ibv_free_device_list(devices);
    return 0;
}

static void connect_to(struct ibv_qp *from, const struct ibv_qp *to)
{
    static const int changes[] = {
        [IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
        [IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                        IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
        [IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                        IBV_QP_MAX_QP_RD_ATOMIC};
    struct ibv_port_attr port;
    ibv_query_port(pd->context, 1, &port);
    struct ibv_qp_attr attributes = {.pkey_index = 1,
                                     .qp_access_flags = ANY_ACCESS,
                                     .ah_attr.dlid = port.lid,
                                     .dest_qp_num = to->qp_num,
                                     .rnr_retry = 7};
    for (int next = IBV_QPS_INIT; next <= IBV_QPS_RTS; next++) {
        attributes.qp_state = next;
        ibv_modify_qp(from, &attributes, IBV_QP_STATE | changes[next]);
    }
}

static int connect_pair(void **state)
{
    (void)state;
    cq = ibv_create_cq(pd->context, 2 * DEPTH, NULL, NULL, 0);
    struct ibv_qp_init_attr wanted = {
        .qp_type = IBV_QPT_RC, .send_cq = cq, .recv_cq = cq, .cap.max_send_wr = DEPTH};
    qp = ibv_create_qp(pd, &wanted);
    struct ibv_qp *partner = ibv_create_qp(pd, &wanted);
    connect_to(qp, partner);
    connect_to(partner, qp);
    source = ibv_reg_mr(pd, map(NULL, 0), BYTES, ANY_ACCESS);
    target = ibv_reg_mr(pd, map(NULL, 0), BYTES, ANY_ACCESS);
    return 0;
}

static int post_write(uint32_t offset, uint32_t key, unsigned flags)
{
    struct ibv_sge piece = {(uintptr_t)source->addr, BYTES, source->lkey};
    struct ibv_send_wr request = {.sg_list = &piece,
                                  .num_sge = 1,
                                  .opcode = IBV_WR_RDMA_WRITE,
                                  .send_flags = flags,
                                  .wr.rdma = {(uintptr_t)target->addr + offset, key}};
    struct ibv_send_wr *refused;
    return ibv_post_send(qp, &request, &refused);
}

static enum ibv_wc_status write_and_wait(uint32_t offset, uint32_t key)
{
    struct ibv_wc completion;
    assert_int_equal(post_write(offset, key, IBV_SEND_SIGNALED), 0);
    while (ibv_poll_cq(cq, 1, &completion) == 0)
        continue;
    return completion.status;
}

static void only_a_polled_completion_frees_slots(void **state)
{
    (void)state;
    struct ibv_wc completion;
    assert_int_equal(post_write(0, target->rkey, 0), 0);
    assert_int_equal(write_and_wait(0, target->rkey), IBV_WC_SUCCESS);
    for (int i = 0; i < DEPTH; i++)
        assert_int_equal(post_write(0, target->rkey, 0), 0);
    for (int i = 0; i < 100; i++)
        assert_int_equal(ibv_poll_cq(cq, 1, &completion), 0);
    assert_int_equal(post_write(0, target->rkey, 0), ENOMEM);
}

static void a_stale_registration_carries_old_bytes(void **state)
{
    (void)state;
    struct io_uring ring;
    if (io_uring_queue_init(1, &ring, 0) != 0) {
        print_message("io_uring is denied here, so the stand-in pins nothing\n");
        skip();
    }
    io_uring_queue_exit(&ring);
    memset(source->addr, 'o', BYTES);
    memset(map(source->addr, MAP_FIXED), 'n', BYTES);
    assert_int_equal(write_and_wait(0, target->rkey), IBV_WC_SUCCESS);
    assert_int_equal(*(char *)target->addr, 'o');
}

static void a_write_past_the_end_fails(void **state)
{
    (void)state;
    assert_int_equal(write_and_wait(1, target->rkey), IBV_WC_REM_ACCESS_ERR);
    assert_int_equal(write_and_wait(0, target->rkey), IBV_WC_WR_FLUSH_ERR);
}

static void a_write_without_access_fails(void **state)
{
    (void)state;
    struct ibv_mr *readable = ibv_reg_mr(pd, target->addr, BYTES, IBV_ACCESS_REMOTE_READ);
    assert_int_equal(write_and_wait(0, readable->rkey), IBV_WC_REM_ACCESS_ERR);
}

static void a_key_dies_with_its_region(void **state)
{
    (void)state;
    void *address = target->addr;
    uint32_t key = target->rkey;
    ibv_dereg_mr(target);
    target = ibv_reg_mr(pd, address, BYTES, ANY_ACCESS);
    assert_int_equal(write_and_wait(0, key), IBV_WC_REM_ACCESS_ERR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(only_a_polled_completion_frees_slots, connect_pair),
        cmocka_unit_test_setup(a_stale_registration_carries_old_bytes, connect_pair),
        cmocka_unit_test_setup(a_write_past_the_end_fails, connect_pair),
        cmocka_unit_test_setup(a_write_without_access_fails, connect_pair),
        cmocka_unit_test_setup(a_key_dies_with_its_region, connect_pair),
    };
    return cmocka_run_group_tests(tests, open_device, NULL);
}
