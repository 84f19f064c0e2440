/* Finds this host's RDMA ports, judges each, and ranks them and their GIDs. */
#pragma once

#include "core/base/compiler.h"

#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <stdio.h>

enum {
    PORT_MAX_GIDS = 4
};

/* From worst to best. Two GIDs reach each other only if they are of one kind. */
enum gid_kind {
    GID_ROCE_V1,
    GID_LINK_LOCAL,
    GID_IPV6,
    GID_IPV4,
    GID_INFINIBAND,
};

/* Part of the address that peers see. */
struct gid {
    struct in6_addr value;
    uint16_t cm_port;    /* of the rdma_cm listener on this IP address, or 0 */
    uint8_t kind;        /* enum gid_kind */
    uint8_t prefix_bits; /* of its subnet */
};

struct port {
    char name[IBV_SYSFS_NAME_MAX + 4]; /* "mlx5_0:1" */
    char problem[128];                 /* empty if the port is usable */
    struct ibv_device *device;
    uint8_t number;
    bool near; /* to the CPUs that this process may use */
    int megabits;
    struct ibv_device_attr limits;
    struct ibv_port_attr attributes;
    uint16_t pkey_index;
    int gid_count;
    struct gid gids[PORT_MAX_GIDS]; /* best first */
    int gid_indices[PORT_MAX_GIDS];
};

struct port_list {
    struct port *ports; /* usable ones first, and the best of them first */
    int count;
    struct ibv_device **devices;
};

struct port_list ports_find(void);
void ports_free(struct port_list *list);

/* Picks the pair most likely to route. Returns false if no two are of one kind. */
bool gids_choose_pair(const struct gid *ours, int our_count, const struct gid *theirs,
                      int their_count, int *our_choice, int *their_choice);

/* For tern-info: a line for each port, usable or not, and why. Needs only settings_load. */
void verbs_describe_ports(FILE *out);
