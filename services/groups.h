/* The operations on groups. Each new group is the user's, in the session of the old one. */
#pragma once

#include "core/objects/group.h"

enum selection {
    SELECT_LISTED,
    SELECT_OTHERS
};

int group_size(struct group *group, int *size);
int group_rank(struct group *group, int *rank);
int group_compare(struct group *first, struct group *second, int *result);
int group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                          int *translated);
int group_union(struct group *first, struct group *second, struct group **result);
int group_intersection(struct group *first, struct group *second, struct group **result);
int group_difference(struct group *first, struct group *second, struct group **result);
int group_select(enum selection selection, struct group *group, int count, const int *ranks,
                 struct group **result);
int group_select_ranges(enum selection selection, struct group *group, int count, int ranges[][3],
                        struct group **result);
int group_free(struct group **group);

/* Turns the caller's reference into the user's. */
struct group *group_give(struct group *group);

/* A new reference to the members of `first` and then those of `second` that it lacks. */
struct group *group_join(struct group *first, struct group *second);

bool group_is_of_this_job(const struct group *group);
