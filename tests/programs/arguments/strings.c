// Passes good and bad strings to a function that does not read them.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opaque.h"

enum { PAGE = 4096 };

CALLED const char *show(const char *text)
{
    USE(!text);
    return text;
}

int main(void)
{
    char *pages = mmap((void *)0x70000000, 5 * PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    memset(pages, 'a', 5 * PAGE);
    strcpy(pages + PAGE - 3, "across");
    strcpy(pages + 4 * PAGE - 4, "end");
    mprotect(pages + 2 * PAGE, PAGE, PROT_NONE);
    munmap(pages + 4 * PAGE, PAGE);
    mmap(pages + 5 * PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED_NOREPLACE,
         memfd_create("empty", 0), 0);
    char local[] = "on the stack";
    const char *texts[] = {"",
                           local,
                           "\"\\\n\033[2J\xff caf\xc3\xa9",
                           NULL,
                           (char *)1,
                           (char *)-1,
                           pages,
                           pages + 4 * PAGE - 4 - 125,
                           pages + PAGE - 3,
                           pages + 2 * PAGE - 3,
                           pages + 2 * PAGE,
                           pages + 4 * PAGE - 4,
                           pages + 4 * PAGE,
                           pages + 5 * PAGE};
    errno = EDOM;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        USE(!show(texts[i]));
    puts(errno == EDOM ? "unharmed" : "errno has changed");
    return 0;
}
