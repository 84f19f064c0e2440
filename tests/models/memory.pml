/* Memory with a store buffer for each of two threads. Stores to different words leave a buffer in
 * any order, as on aarch64; a fence, or a store with release order, waits until it is empty.
 * The including model defines WORDS. */
#define NONE 255

byte memory[WORDS];
byte buffered[2 * WORDS] = NONE;
byte buffered_count[2];

#define PENDING(thread, word) buffered[(thread) * WORDS + (word)]
#define LOAD(thread, word) (PENDING(thread, word) != NONE -> PENDING(thread, word) : memory[word])

inline store(thread, word, value)
{
    atomic {
        PENDING(thread, word) == NONE;
        PENDING(thread, word) = value;
        buffered_count[thread]++
    }
}

inline fence(thread)
{
    buffered_count[thread] == 0
}

inline store_release(thread, word, value)
{
    fence(thread);
    store(thread, word, value)
}

active [2 * WORDS] proctype drain()
{
end:
    do
    :: atomic {
           buffered[_pid] != NONE;
           memory[_pid % WORDS] = buffered[_pid];
           buffered[_pid] = NONE;
           buffered_count[_pid / WORDS]--
       }
    od
}
