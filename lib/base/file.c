#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"

enum { READING = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };

void file_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

ShortText file_path_of(int fd)
{
    ShortText path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

int file_reopen(int located)
{
    return open(file_path_of(located).text, READING);
}

Error *file_open_regular(const char *path, int *fd, struct stat *status)
{
    *fd = -1;
    AUTO_CLOSE int located = open(path, O_PATH | O_CLOEXEC);
    if (located < 0 || fstat(located, status) != 0)
        return error_from_errno(errno, "cannot open %s", path);
    if (S_ISREG(status->st_mode)) {
        *fd = file_reopen(located);
        // Without /proc, or a second descriptor to spare, the name has to be followed again.
        if (*fd < 0) {
            file_close(&located);
            *fd = open(path, READING);
        }
        if (*fd < 0)
            return error_from_errno(errno, "cannot open %s", path);
        if (fstat(*fd, status) == 0 && S_ISREG(status->st_mode))
            return NULL;
        file_close(fd);
    }
    return error_with_code(EINVAL, "%s is not a regular file", path);
}

Error *file_open_nameless(int *fd)
{
    const char *folder = getenv("TMPDIR");
    *fd = open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*fd < 0)
        *fd = memfd_create("dprof", MFD_CLOEXEC);
    return *fd < 0 ? error_from_errno(errno, "cannot make a temporary file") : NULL;
}

Error *file_read_all(const char *path, Buffer *contents)
{
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    return file_read_rest(fd, path, contents);
}

Error *file_read_rest(int fd, const char *path, Buffer *contents)
{
    for (;;) {
        char chunk[1 << 14];
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (size < 0)
            return error_from_errno(errno, "cannot read %s", path);
        if (size == 0 || contents->failed)
            return buffer_check(contents);
        buffer_put(contents, chunk, (size_t)size);
    }
}

long file_read_number(const char *path, long fallback)
{
    SCOPED(buffer_free) Buffer contents = {0};
    error_free(file_read_all(path, &contents));
    const char *text = buffer_text(&contents);
    char *end;
    long value = strtol(text, &end, 10);
    return end == text ? fallback : value;
}

Error *file_write_all(int fd, Bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = TEMP_FAILURE_RETRY(write(fd, bytes.data + done, bytes.size - done));
        if (size < 0)
            return error_of_errno(errno);
        done += (size_t)size;
    }
    return NULL;
}

uint64_t file_modified_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void path_normalize(char *path)
{
    char *start = path + (*path == '/'), *end = start;
    size_t removable = 0; // parts written that a ".." can cancel
    for (const char *part = start; *part;) {
        size_t size = strcspn(part, "/");
        const char *next = part + size + (part[size] == '/');
        bool is_parent = size == 2 && part[0] == '.' && part[1] == '.';
        if (is_parent && removable) {
            char *slash = memrchr(start, '/', (size_t)(end - start));
            end = slash ? slash : start;
            removable--;
        } else if (size > 1 || (size == 1 && *part != '.')) {
            if (end > start)
                *end++ = '/';
            memmove(end, part, size);
            end += size;
            removable += !is_parent;
        }
        part = next;
    }
    *end = '\0';
}
