/* The data that the benchmarks move, in which each byte depends on its rank and place. */
#include "bench.h"

#include <string.h>

static unsigned char byte_of(const struct trial *trial, int rank, size_t index)
{
    return (unsigned char)(trial->salt + 37u * rank + index + 11 * (index >> 8) + (index >> 16));
}

void data_renew(struct trial *trial)
{
    trial->salt++;
    for (size_t i = 0; i < trial->capacity; i++)
        trial->out[i] = byte_of(trial, trial->rank, i);
    memset(trial->in, 0, trial->capacity);
}

bool data_is_from(const struct trial *trial, size_t at, int rank, size_t from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        if (trial->in[at + i] != byte_of(trial, rank, from + i))
            return false;
    }
    return true;
}

static unsigned word_of(const struct trial *trial, int rank, size_t index)
{
    unsigned char bytes[sizeof(unsigned)];
    unsigned word;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = byte_of(trial, rank, index + i);
    memcpy(&word, bytes, sizeof word);
    return word;
}

bool data_is_sum(const struct trial *trial, int ranks, size_t from)
{
    for (size_t at = 0; ranks > 0 && at < (size_t)trial->bytes; at += sizeof(unsigned)) {
        unsigned sum = 0;
        for (int rank = 0; rank < ranks; rank++)
            sum += word_of(trial, rank, from + at);
        if (memcmp(trial->in + at, &sum, sizeof sum) != 0)
            return false;
    }
    return true;
}
