/* IP addresses and interfaces. */
#include "transports/ip.h"

#include "core/base/descriptors.h"
#include "core/base/memory.h"
#include "core/job/job.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <sys/stat.h>

struct in6_addr ip_from_socket_address(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return ((const struct sockaddr_in6 *)address)->sin6_addr;
    struct in6_addr mapped = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    mapped.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    return mapped;
}

socklen_t ip_to_socket_address(const struct in6_addr *address, in_port_t port,
                               union ip_socket_address *result)
{
    if (IN6_IS_ADDR_V4MAPPED(address)) {
        result->v4 = (struct sockaddr_in){
            .sin_family = AF_INET, .sin_port = port, .sin_addr = {address->s6_addr32[3]}};
        return sizeof result->v4;
    }
    result->v6 =
        (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = *address};
    return sizeof result->v6;
}

static int prefix_bits_of(const struct sockaddr *netmask)
{
    struct in6_addr mask = ip_from_socket_address(netmask);
    if (netmask->sa_family == AF_INET)
        return 96 + __builtin_popcount(mask.s6_addr32[3]);
    int bits = 0;
    for (int i = 0; i < 4; i++)
        bits += __builtin_popcount(mask.s6_addr32[i]);
    return bits;
}

struct ip_interface *ip_list_interfaces(int *count)
{
    struct ip_interface *list = NULL;
    struct ifaddrs *all;
    *count = 0;
    if (NEW_DESCRIPTOR(getifaddrs(&all)) != 0)
        return NULL;
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        int family = entry->ifa_addr && entry->ifa_netmask ? entry->ifa_addr->sa_family : AF_UNSPEC;
        if ((family != AF_INET && family != AF_INET6) || !(entry->ifa_flags & IFF_RUNNING))
            continue;
        list = memory_resize(list, *count + 1, sizeof *list);
        struct ip_interface *interface = &list[(*count)++];
        *interface = (struct ip_interface){.address = ip_from_socket_address(entry->ifa_addr),
                                           .prefix_bits = prefix_bits_of(entry->ifa_netmask),
                                           .loopback = entry->ifa_flags & IFF_LOOPBACK};
        memcpy(interface->name, entry->ifa_name, strnlen(entry->ifa_name, IF_NAMESIZE - 1));
    }
    freeifaddrs(all);
    return list;
}

bool ip_same_subnet(const struct in6_addr *a, const struct in6_addr *b, int prefix_bits)
{
    int whole = prefix_bits / 8;
    int rest = prefix_bits % 8;
    return memcmp(a, b, whole) == 0 &&
           (!rest || (a->s6_addr[whole] ^ b->s6_addr[whole]) >> (8 - rest) == 0);
}

struct ip_text ip_format(const struct in6_addr *address)
{
    struct ip_text result;
    if (IN6_IS_ADDR_V4MAPPED(address))
        inet_ntop(AF_INET, &address->s6_addr32[3], result.text, sizeof result.text);
    else
        inet_ntop(AF_INET6, address, result.text, sizeof result.text);
    return result;
}

uint64_t ip_identify_network(void)
{
    char boot[40] = "";
    FILE *file = NEW_STREAM(fopen("/proc/sys/kernel/random/boot_id", "re"));
    struct stat namespace;
    bool known =
        file && fgets(boot, sizeof boot, file) && stat("/proc/self/ns/net", &namespace) == 0;
    if (file)
        fclose(file);
    uint64_t hash = known ? namespace.st_ino : 0;
    for (const char *letter = known ? boot : job.host; *letter; letter++)
        hash = (hash ^ (unsigned char)*letter) * 0x100000001b3;
    return hash;
}
