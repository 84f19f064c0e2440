/* The library's own threads. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* The thread blocks every signal, so that handlers run on the application's threads. Returns 0 or
 * an error number. */
static inline int thread_start(pthread_t *thread, void *(*run)(void *))
{
    sigset_t all;
    pthread_attr_t attributes;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    int error = pthread_attr_setsigmask_np(&attributes, &all);
    if (!error)
        error = pthread_create(thread, &attributes, run, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}
