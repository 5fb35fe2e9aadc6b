// Maps code more often than a recorder's ring for such news can hold, and then runs again.
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1)
        return 0;
    for (int i = 0; i < 30000; i++)
        munmap(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    return execl(argv[0], argv[0], "again", NULL);
}
