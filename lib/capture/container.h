// The container that this process runs in, as far as it can be told from within.
#pragma once

#include <stdint.h>

typedef struct {
    char id[65];           // or empty
    uint64_t cgroup_inode; // in a cgroup namespace, which hides the ID; otherwise 0
} Container;

Container container_find_own(void);
