#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash_index.h"
#include "base/units.h"

enum { RANDOM_LETTERS = 6, MOST_TRIES = 100 };

static void choose_name(Draft *draft, const char *stem, uint64_t attempt)
{
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    uint64_t seed[] = {clock_ns(CLOCK_REALTIME), (uint64_t)getpid(), attempt};
    uint64_t number = hash_bytes(seed, sizeof seed);
    char *end = mempcpy(draft->name, stem, strnlen(stem, NAME_MAX - RANDOM_LETTERS));
    for (size_t i = 0; i < RANDOM_LETTERS; i++, number /= strlen(LETTERS))
        *end++ = LETTERS[number % strlen(LETTERS)];
    *end = '\0';
}

Error *draft_open(Draft *draft, int folder, const char *stem, mode_t mode)
{
    *draft = NO_DRAFT;
    if ((draft->folder = fcntl(folder, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
        return error_of_errno(errno);
    int code = EEXIST;
    for (uint64_t attempt = 0; code == EEXIST && attempt < MOST_TRIES; attempt++) {
        choose_name(draft, stem, attempt);
        draft->fd = openat(folder, draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (draft->fd >= 0)
            return NULL;
        code = errno;
    }
    file_close(&draft->folder);
    return error_of_errno(code);
}

Error *draft_commit(Draft *draft, const char *name)
{
    if (renameat(draft->folder, draft->name, draft->folder, name) != 0)
        return error_of_errno(errno);
    file_close(&draft->folder);
    return NULL;
}

void draft_withdraw(Draft *draft)
{
    if (draft->folder >= 0)
        unlinkat(draft->folder, draft->name, 0);
    file_close(&draft->folder);
}

void draft_close(Draft *draft)
{
    draft_withdraw(draft);
    file_close(&draft->fd);
}
