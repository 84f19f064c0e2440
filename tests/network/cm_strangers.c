/* Each rank calls its own rdma_cm listener, as a stranger would. Two ranks, on RoCE. */
#include "tests/network/pattern.h"

#include <arpa/inet.h>
#include <rdma/rdma_cma.h>
#include <unistd.h>

static struct sockaddr_in own_listener(void)
{
    char line[512];
    snprintf(line, sizeof line, "PATH=$PATH:/usr/sbin rdma resource show cm_id pid %d", getpid());
    FILE *listing = popen(line, "r");
    struct sockaddr_in address = {.sin_family = AF_INET};
    while (fgets(line, sizeof line, listing)) {
        const char *source = strstr(line, "LISTEN") ? strstr(line, "src-addr") : NULL;
        char host[16];
        unsigned short port;
        if (source && sscanf(source, "src-addr %15[0-9.]:%hu", host, &port) == 2) {
            inet_pton(AF_INET, host, &address.sin_addr);
            address.sin_port = htons(port);
        }
    }
    pclose(listing);
    CHECK(address.sin_port);
    return address;
}

static void garbage_is_rejected(void)
{
    struct sockaddr_in address = own_listener();
    unsigned char garbage[128];
    for (size_t bytes = 1; bytes <= sizeof garbage; bytes *= 2) {
        struct rdma_cm_id *id;
        CHECK_EQUAL(rdma_create_id(NULL, &id, NULL, RDMA_PS_UDP), 0);
        CHECK_EQUAL(rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 5000), 0);
        CHECK_EQUAL(rdma_resolve_route(id, 5000), 0);
        /* With ones, the kind is a request's, so it is the token that fails. */
        memset(garbage, 1, sizeof garbage);
        if (bytes < sizeof garbage)
            pattern_fill(garbage, bytes, bytes);
        struct rdma_conn_param call = {.private_data = garbage, .private_data_len = bytes};
        CHECK(rdma_connect(id, &call) != 0);
        /* The listener's refusal has a positive status, and a timeout a negative one. */
        CHECK(id->event->event == RDMA_CM_EVENT_UNREACHABLE && id->event->status > 0);
        rdma_destroy_id(id);
        pattern_transfer(garbage, bytes);
    }
}

RUN_TESTS(TEST(garbage_is_rejected))
