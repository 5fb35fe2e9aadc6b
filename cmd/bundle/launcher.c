// bin/dprof in the tarball. It is static, and starts the real program on the libraries that come
// with it, since a program can name its loader only by an absolute path.

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cmd/bundle/held_variables.h"

enum { STATUS_OWN_FAILURE = 125 };

static _Noreturn void fail(const char *action, const char *path)
{
    fprintf(stderr,
            "dprof: cannot %s %s: %s; keep the unpacked folder whole, and link to its "
            "bin/dprof\n",
            action, path, strerror(errno));
    exit(STATUS_OWN_FAILURE);
}

static char *joined(const char *start, const char *end)
{
    char *text;
    if (asprintf(&text, "%s%s", start, end) < 0)
        fail("make room for", end);
    return text;
}

static void hold_variables(void)
{
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_", strlen("LD_")) == 0 ||
            strncmp(*entry, HELD_PREFIX, strlen(HELD_PREFIX)) == 0)
            *entry = joined(HELD_PREFIX, *entry);
}

int main(int argc, char **argv)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const char *called = (const char *)getauxval(AT_EXECFN);
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder) && !realpath(called, folder))
        fail("find", called);
    *strrchr(folder, '/') = '\0';

    // The loader goes by the program's name, which is what ps and top then show. $ORIGIN stands
    // for the folder, since a list of paths has no way to quote a colon.
    char *const first[] = {joined(folder, "/../libexec/dprof"), "--library-path", "$ORIGIN",
                           joined(folder, "/../libexec/dprof-program")};
    size_t first_count = sizeof first / sizeof *first;
    char **words = calloc(first_count + (size_t)argc + 1, sizeof *words);
    if (!words)
        fail("make room for", "the arguments");
    memcpy(words, first, sizeof first);
    for (int i = 1; i < argc; i++)
        words[first_count + i - 1] = argv[i];
    hold_variables();
    execv(words[0], words);
    fail("run", words[0]);
}
