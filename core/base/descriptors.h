/* A rank needs descriptors for its peers, so the soft limit on them gives way once it is met. */
#pragma once

#include <errno.h>
#include <sys/resource.h>

static inline void descriptors_raise_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* The result of a call that makes a descriptor, tried again if it met the limit. */
#define NEW_DESCRIPTOR(call)                                                                       \
    ({                                                                                             \
        int descriptor_ = (call);                                                                  \
        if (descriptor_ < 0 && errno == EMFILE) {                                                  \
            descriptors_raise_limit();                                                             \
            descriptor_ = (call);                                                                  \
        }                                                                                          \
        descriptor_;                                                                               \
    })
