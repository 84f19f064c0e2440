/* Merges the ranks' output so that lines do not mix, yet a prompt shows at once.
 *
 * A stream that has written part of a line holds the file until it ends the line. The others wait,
 * for a second at most; then the line is broken. A line that only the program's own buffer has cut
 * waits for its next piece instead. */
#pragma once

#include "core/base/compiler.h"

/* `failed` is called, with errno set, when a write fails. Later output to that file is dropped. */
void output_set_up(int ranks, bool tagged, void (*failed)(void));

/* Takes bytes of a rank's stream 1 or 2. None means that the stream has ended. */
void output_add(int rank, int stream, const char *data, size_t bytes);

/* Adds a line of mpiexec's own to standard error. */
void output_note(const char *text, size_t bytes);

/* How much has been added so far to the file of standard error. */
size_t output_error_bytes(void);

/* No more will come from the ranks, so nobody need wait for an unfinished line. */
void output_finish(void);

void output_watch(void);
bool output_is_backed_up(void);
bool output_is_empty(void);
