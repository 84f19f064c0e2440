/* Reads and writes PMI's process mapping. */
#include "core/job/mapping.h"

#include "core/base/memory.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

struct block {
    int first_node;
    int nodes;
    int ranks_each;
};

static bool take_text(const char **cursor, const char *text)
{
    if (strncmp(*cursor, text, strlen(text)) != 0)
        return false;
    *cursor += strlen(text);
    return true;
}

static bool take_number(const char **cursor, int *number)
{
    if (!isdigit((unsigned char)**cursor))
        return false;
    char *end;
    long value = strtol(*cursor, &end, 10);
    *cursor = end;
    *number = (int)value;
    return value <= INT_MAX;
}

static bool take_block(const char **cursor, struct block *block)
{
    *block = (struct block){.nodes = 1, .ranks_each = 1};
    if (!take_text(cursor, ","))
        return false;
    /* Hydra writes a node with one rank as its number alone. */
    if (!take_text(cursor, "("))
        return take_number(cursor, &block->first_node);
    return take_number(cursor, &block->first_node) && take_text(cursor, ",") &&
           take_number(cursor, &block->nodes) && take_text(cursor, ",") &&
           take_number(cursor, &block->ranks_each) && take_text(cursor, ")");
}

bool mapping_parse(const char *text, int size, int *node_of)
{
    if (!take_text(&text, "(vector"))
        return false;
    int mapped = 0;
    while (*text != ')') {
        struct block block;
        if (!take_block(&text, &block))
            return false;
        int64_t ranks = min64((int64_t)block.nodes * block.ranks_each, size - mapped);
        for (int64_t i = 0; i < ranks; i++) {
            int64_t node = block.first_node + i / block.ranks_each;
            if (node >= size)
                return false;
            node_of[mapped++] = (int)node;
        }
    }
    for (int rank = mapped; mapped && rank < size; rank++)
        node_of[rank] = node_of[rank - mapped];
    return mapped > 0;
}

static int run_length(const int *node_of, int size, int rank)
{
    int end = rank;
    while (end < size && node_of[end] == node_of[rank])
        end++;
    return end - rank;
}

char *mapping_format(const int *node_of, int size)
{
    size_t capacity = 64;
    char *text = memory_allocate(capacity);
    size_t length = (size_t)snprintf(text, capacity, "(vector");
    for (int rank = 0; rank < size;) {
        struct block block = {node_of[rank], 0, run_length(node_of, size, rank)};
        while (rank < size && node_of[rank] == block.first_node + block.nodes &&
               run_length(node_of, size, rank) == block.ranks_each) {
            block.nodes++;
            rank += block.ranks_each;
        }
        if (capacity - length < 48)
            text = memory_resize(text, capacity *= 2, 1);
        length += (size_t)snprintf(text + length, capacity - length, ",(%d,%d,%d)",
                                   block.first_node, block.nodes, block.ranks_each);
    }
    snprintf(text + length, capacity - length, ")");
    return text;
}
