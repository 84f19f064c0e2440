/* The shared file pointer, a position in the view's stream. Rank 0 keeps it and answers the others
 * from its progress engine, so it needs no second file and no lock of the file system. */
#pragma once

#include "services/io/file.h"

/* On rank 0 these start and stop the answering. The pointer starts at 0. */
void shared_pointer_set_up(struct file *file);
void shared_pointer_stop(struct file *file);

/* Advances the pointer, and returns where it was. */
int64_t shared_pointer_take(struct file *file, int64_t bytes);

/* Collective. The same, as if the ranks had called in order. */
int shared_pointer_take_ordered(struct file *file, int64_t bytes, int64_t *position);

/* Acts on rank 0 alone. The caller keeps the other ranks away from the pointer meanwhile. */
void shared_pointer_set(struct file *file, int64_t position);
