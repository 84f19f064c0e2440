/* A rank needs descriptors for its peers, so the soft limit on them gives way once it is met. */
#pragma once

#include <errno.h>
#include <sys/resource.h>

/* Returns the limit as it was. */
static inline struct rlimit descriptors_raise_limit(void)
{
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit;
}

/* The result of a call that needs descriptors, tried again if it met the limit. */
#define NEW_DESCRIPTOR(call) RETRIED_AT_LIMIT(call, -1)
#define NEW_STREAM(call) RETRIED_AT_LIMIT(call, NULL)

#define RETRIED_AT_LIMIT(call, failure)                                                            \
    ({                                                                                             \
        __auto_type result_ = (call);                                                              \
        if (result_ == (failure) && errno == EMFILE) {                                             \
            descriptors_raise_limit();                                                             \
            result_ = (call);                                                                      \
        }                                                                                          \
        result_;                                                                                   \
    })
