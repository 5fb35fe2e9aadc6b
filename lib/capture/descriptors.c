#include "capture/descriptors.h"

#include <sys/resource.h>

void descriptors_allow_more(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool descriptors_allow(uint64_t count)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count ||
           setrlimit(RLIMIT_NOFILE, &(struct rlimit){count, count}) == 0;
}
