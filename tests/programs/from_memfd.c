// Runs a copy of argv[1] that exists only in memory.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int file = open(argv[1], O_RDONLY), copy = memfd_create("copy", MFD_CLOEXEC);
    while (sendfile(copy, file, NULL, 1 << 20) > 0)
        continue;
    return fexecve(copy, argv + 1, environ);
}
