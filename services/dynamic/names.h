/* Service names. Each is a file that holds its port, and lasts while its publisher does. */
#pragma once

#include "core/objects/info.h"

int name_publish(const char *service, struct info *hints, const char *port);
int name_unpublish(const char *service, struct info *hints, const char *port);
int name_lookup(const char *service, struct info *hints, char *port);
