/* The process manager that started this process, whatever protocol it speaks. */
#pragma once

#include "core/job/job.h"

enum {
    LAUNCHER_VALUE_BYTES = JOB_CARD_BYTES + 1
};

/* A key belongs to the rank that puts it, and others see it after the next fence. Values are 1 to
 * LAUNCHER_VALUE_BYTES bytes. Failures are fatal. */
struct launcher {
    /* Fills in the job's rank, size, appnum and universe_size. Returns true if that launcher is our
     * own, which also gives the id, the secret and `crowded`, and has bound the process. */
    bool (*start)(void);
    /* The text that mapping.h parses, from malloc; or NULL. */
    char *(*mapping)(void);
    void (*put)(const char *key, const void *value, size_t bytes);
    void (*fence)(void);
    size_t (*get)(int rank, const char *key, void *value, size_t capacity);
    void (*finish)(void);
    /* Runs without the library lock. */
    void (*abort)(int status);
};

extern const struct launcher pmi_launcher;
extern const struct launcher pmix_launcher;
