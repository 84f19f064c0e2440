/* Which node runs each rank, in PMI's notation: "(vector,(0,2,4),(2,1,3))" is nodes 0 and 1 with
 * four ranks each, then node 2 with three. The pattern repeats until every rank has a node. */
#pragma once

#include "core/base/compiler.h"

/* Fills in node_of[0..size). Returns false if the text is malformed or names too many nodes. */
bool mapping_parse(const char *text, int size, int *node_of);

/* Returns a string from malloc. */
char *mapping_format(const int *node_of, int size);
