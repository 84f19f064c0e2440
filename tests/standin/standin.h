/* A strict stand-in for libibverbs, loaded with LD_PRELOAD. It acts as InfiniBand adapters with
 * mlx5's limits and no IPoIB, and punishes what soft-RoCE forgives. docs/rdma.md lists its
 * settings. One mutex guards everything here. */
#pragma once

#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#define EXPORT __attribute__((visibility("default")))
#define LOCKED __attribute__((cleanup(device_unlock), unused)) int locked = device_lock()

enum {
    MAX_DEVICES = 4,
    MAX_QUEUE_PAIRS = 4096,
    FIRST_QP_NUMBER = 0x100,
    MAX_DEPTH = 32767,
    MAX_INLINE = 828,
    MAX_READS = 16,
    MAX_MESSAGE = 1 << 30,
    FRAGMENT_BYTES = 32768,
};

/* device.c */

extern struct options {
    int devices;
    int most_inline;
    int cut_after;
    int isolated_device;
    int slow_device;
    int arp_timeouts;
    int subnets;
    int partition; /* also its index in the table */
    int service_level;
    int traffic_class; /* or -1, if paths need no global header */
    const char *roce_gids;
    bool in_order;
    bool old_kernel;
    bool counts_memlock;
} options;

struct context {
    struct ibv_context verbs;
    int device;
    int event_writer;
    int objects;
};

int device_lock(void);
void device_unlock(const int *unused);

/* Ends the process, for what hardware would answer with a hang or with silent damage. */
void require(bool condition, const char *rule);

/* Whether STANDIN_FAIL strikes this time. It then sets errno. */
bool strikes(const char *name);
uint32_t random_number(void);

uint16_t lid_of(const struct ibv_context *context);
int subnet_of(uint16_t lid);
enum ibv_mtu active_mtu(void);

/* Objects are counted, so that closing a device finds those that were left. */
void *object_create(struct ibv_context *context, size_t bytes);
int object_destroy(struct ibv_context *context, void *object);

/* memory.c */

/* Counts bytes against ulimit -l. Returns false, with errno set, if they do not fit. */
bool memory_charge(size_t bytes);
void memory_refund(size_t bytes);

bool memory_allows(const struct ibv_pd *pd, struct ibv_sge range, unsigned access);
void memory_read(struct ibv_sge range, uint32_t offset, void *to, uint32_t bytes);
void memory_write(struct ibv_sge range, uint32_t offset, const void *from, uint32_t bytes);

/* wire.c */

enum message_kind {
    MESSAGE_SEND,
    MESSAGE_WRITE,
    MESSAGE_READ,
    MESSAGE_DATAGRAM,
    MESSAGE_ANSWER, /* to the oldest open request: its status, and data if it is a read */
    MESSAGE_LOST,   /* no queue pair took it, so its retries will run out */
};

struct message {
    STAILQ_ENTRY(message) link;
    enum message_kind kind;
    uint16_t from_lid;
    uint16_t to_lid;
    uint32_t from_qp;
    uint32_t to_qp;
    uint32_t psn; /* the requester's first, or a datagram's queue key */
    enum ibv_mtu mtu;
    int reads;
    enum ibv_wc_status status;
    bool last;
    bool solicited;
    struct ibv_sge remote; /* the whole request */
    uint32_t offset;
    uint32_t bytes;
    char data[];
};

/* Returns this process's node number. */
int wire_join(void);
bool wire_reaches(uint16_t lid);

/* Returns false if there is no room now. */
bool wire_send(const struct message *message, const void *data);

/* For a test program, which finds it with dlsym. */
void standin_cut_link(void);

/* The caller frees it. */
struct message *wire_receive(void);

void wire_wake(void);
void wire_prepare_to_sleep(void);
void wire_sleep(long nanoseconds);

/* queues.c */

struct receive {
    uint64_t id;
    struct ibv_sge range;
};

struct receive_queue {
    struct ibv_srq verbs;
    struct receive *slots;
    uint32_t depth;
    uint32_t posted;
    uint32_t taken;
    uint32_t limit;
};

struct request {
    struct ibv_send_wr verbs;
    struct ibv_sge range;
    uint16_t datagram_lid;
    uint32_t moved;
    char inline_data[MAX_INLINE];
};

struct queue_pair {
    struct ibv_qp verbs;
    struct ibv_qp_attr attributes;
    LIST_ENTRY(queue_pair) link;
    struct receive_queue own_receives;
    struct request *requests;
    uint32_t depth;
    uint32_t most_inline;
    uint32_t posted;
    uint32_t issued;
    uint32_t finished;
    uint32_t freed; /* by a polled completion, and nothing else */
    int reads;
    int arp_timeouts;
    size_t pinned_bytes;
    int64_t gives_up_at;

    STAILQ_HEAD(, message) arrived;
    bool is_receiving;
    struct receive receive;
    uint32_t served; /* bytes of the first arrival, while its answer waits for room */
};

LIST_HEAD(queue_pair_list, queue_pair);
extern struct queue_pair_list queue_pairs;
extern const struct ibv_context_ops operations;

struct queue_pair *queue_pair_find(uint16_t lid, uint32_t number);
bool queue_pair_take_receive(struct queue_pair *qp);

/* Completes the oldest open request. A failure flushes the others. */
void queue_pair_finish(struct queue_pair *qp, enum ibv_wc_status status);
void queue_pair_fail(struct queue_pair *qp);

/* completions.c */

/* Polling a send's completion frees the slots of `sender` up to its present `finished`. */
void completion_add(struct ibv_cq *cq, struct ibv_wc completion, struct queue_pair *sender,
                    bool solicited);
void completions_discard(struct ibv_cq *cq, uint32_t qp_number);
int completions_poll(struct ibv_cq *cq, int most, struct ibv_wc *completions);
int completions_arm(struct ibv_cq *cq, int solicited_only);
void event_raise(struct ibv_context *context, struct ibv_async_event event);

/* engine.c */

void engine_start(void);

/* Does the adapter's work on the caller's thread, which spares a switch to the engine's own. */
void engine_poll(void);

/* Drops the requests that a queue pair has not yet served. */
void engine_refuse_arrived(struct queue_pair *qp);
