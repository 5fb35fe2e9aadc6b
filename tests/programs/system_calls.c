// Spends its time in the kernel.
#include <fcntl.h>
#include <unistd.h>

#include "busy.h"

int main(void)
{
    static char room[1 << 16];
    int fd = open("/dev/urandom", O_RDONLY);
    while (thread_ms() < 200)
        if (read(fd, room, sizeof room) < 0)
            return 1;
    return 0;
}
