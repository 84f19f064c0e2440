/* Random numbers that a stranger cannot guess. */
#pragma once

#include "core/base/log.h"

#include <sys/random.h>

static inline uint64_t secret_create(void)
{
    uint64_t secret;
    if (getentropy(&secret, sizeof secret) != 0)
        log_fatal("cannot get random bytes from the kernel: %m");
    return secret;
}
