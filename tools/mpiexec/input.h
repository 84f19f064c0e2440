/* The root's standard input, which goes to rank 0 a chunk at a time. */
#pragma once

void input_watch(void);

/* Rank 0 has taken the last chunk, so another may be read. */
void input_was_taken(void);
