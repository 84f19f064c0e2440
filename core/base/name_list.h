/* Lists of names as people type them in a setting, with commas or white space between. */
#pragma once

/* Returns the names and then NULL, in one block that the caller frees. */
char **name_list_split(const char *list);

/* The position of the first shell pattern in the list that matches `name`, in any case, or -1. */
int name_list_find(const char *list, const char *name);
