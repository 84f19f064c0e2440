/* The session object. services/session.c starts and ends it. */
#pragma once

#include "core/objects/object.h"

struct session {
    struct object object;
    struct send_buffer *send_buffer;
    const char *thread_level; /* the name of the level that was asked for */
};
