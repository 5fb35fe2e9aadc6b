// Tries to shrink the memory that it shares with the recorder, and then writes all over it.
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SESSION_FD = 201, SPOILT_BYTES = 8 << 20, ROUNDS = 20, STATUS = 7 };

int main(int argc, char **argv)
{
    void *volatile block = malloc(100);
    free(block);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), SESSION_FD);
    int fd = open(path, O_RDWR);
    if (fd < 0 || ftruncate(fd, 0) == 0 || errno != EPERM)
        return 1;
    uint64_t *words = mmap(NULL, SPOILT_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    uint64_t state = 1, mask = strtoull(argv[1], NULL, 16);
    // From here on its own runtime is spoilt too, so it allocates nothing and runs no destructor.
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < SPOILT_BYTES / sizeof *words; i++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            words[i] = (state ^ state >> 32) & mask;
        }
        usleep(5000);
    }
    syscall(SYS_exit_group, STATUS);
}
