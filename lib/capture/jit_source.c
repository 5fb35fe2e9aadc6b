#include "capture/jit_source.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

enum { READ_SIZE = 64 << 10, READS_IN_A_POLL = 64, MOST_READS = 1 << 16, LONGEST_ENTRY = 1 << 20 };

void jit_source_init(JitSource *source, Image *image)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/root", image->pid);
    *source = (JitSource){image, .map.fd = -1, .dump.fd = -1,
                          .root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC),
                          .origin = proc_read_origin(image->pid)};
    if (source->root < 0)
        source->root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void jit_source_free(JitSource *source)
{
    jit_table_free(&source->table);
    table_free(&source->gaps);
    file_close(&source->root);
    file_close(&source->map.fd);
    file_close(&source->dump.fd);
    vector_free(&source->map.pending);
    vector_free(&source->dump.pending);
}

// A link in a container must not lead out of it. Opening by O_PATH acts on no device or FIFO.
static int locate(const JitSource *source, const char *path)
{
    struct open_how how = {O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, source->root, path, &how, sizeof how);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM))
        return openat(source->root, path + strspn(path, "/"), (int)how.flags);
    return fd;
}

// Anyone can put a file in /tmp, and an earlier process with the same id may have left one.
static const char *find_trouble(const JitSource *source, const struct stat *status)
{
    static const uint64_t CLOCK_SLACK = 20 * NS_PER_MS; // files' times are coarse
    uint64_t age = clock_ns(CLOCK_MONOTONIC) - source->image->process_start;
    bool is_the_targets = status->st_uid == source->origin.user;
    if (!S_ISREG(status->st_mode))
        return "is not a regular file";
    // The process could give a second name to a file that it may not read itself.
    if (!is_the_targets && (status->st_uid != geteuid() || status->st_nlink > 1))
        return "belongs to another user";
    if (geteuid() == 0 && (status->st_mode & S_IWOTH))
        return "can be written by anyone";
    return file_modified_ns(status) + age + CLOCK_SLACK < clock_ns(CLOCK_REALTIME)
               ? "is older than the process"
               : NULL;
}

static int open_trusted(JitSource *source, const char *path)
{
    AUTO_CLOSE int located = locate(source, path);
    struct stat status;
    if (located < 0 || fstat(located, &status) != 0)
        return -1;
    const char *trouble = find_trouble(source, &status);
    int fd = trouble ? -1 : file_reopen(located);
    source->trouble = fd >= 0 ? NULL : trouble ? trouble : "cannot be read";
    return fd;
}

static void read_tail(const JitFile *file, uint8_t tail[JIT_TAIL_SIZE])
{
    off_t size = SMALLER(file->offset, (off_t)JIT_TAIL_SIZE);
    memset(tail, 0, JIT_TAIL_SIZE);
    if (pread(file->fd, tail, (size_t)size, file->offset - size) != size)
        memset(tail, 0, JIT_TAIL_SIZE);
}

// Some runtimes write their whole map anew, in place or under a draft name.
static void follow_map(JitSource *source)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%u.map", source->origin.inner_pid);
    JitFile *map = &source->map;
    struct stat status;
    AUTO_CLOSE int fd = open_trusted(source, path);
    if (fd < 0 || fstat(fd, &status) != 0)
        return;
    uint8_t tail[JIT_TAIL_SIZE];
    read_tail(map, tail);
    if (map->fd < 0 || status.st_ino != map->status.st_ino ||
        memcmp(tail, map->tail, sizeof tail) != 0 ||
        (status.st_size == map->status.st_size &&
         file_modified_ns(&status) != file_modified_ns(&map->status))) {
        file_close(&map->fd);
        vector_free(&map->pending);
        *map = (JitFile){fd};
        fd = -1;
    }
    map->status = status;
}

static Error *parse_pending(JitSource *source, JitFile *file, JitFormat *parse)
{
    size_t used;
    TRY(parse(&file->parser, (Bytes){file->pending.items, file->pending.count}, source->last_poll,
              &source->table, &used));
    file->pending.count -= used;
    memmove(file->pending.items, file->pending.items + used, file->pending.count);
    file->parser.is_damaged |= file->pending.count > LONGEST_ENTRY;
    return NULL;
}

static Error *read_news(JitSource *source, JitFile *file, JitFormat *parse, size_t most_reads)
{
    for (size_t i = 0; file->fd >= 0 && !file->parser.is_damaged; i++) {
        if (i == most_reads) {
            source->is_behind = true;
            break;
        }
        TRY(vector_reserve(&file->pending, file->pending.count + READ_SIZE));
        ssize_t size = read(file->fd, file->pending.items + file->pending.count, READ_SIZE);
        if (size <= 0)
            break;
        file->pending.count += (size_t)size;
        file->offset += size;
        read_tail(file, file->tail);
        TRY(parse_pending(source, file, parse));
    }
    return NULL;
}

// A map has no times. Its last line is as old as the file, and the others that are new are taken to
// have come evenly since the poll before.
static void date_entries(JitSource *source, size_t first, uint64_t now)
{
    struct stat status;
    size_t count = source->table.functions.count - first;
    if (!count || fstat(source->map.fd, &status) != 0)
        return;
    uint64_t from = SMALLER(LARGER(source->last_poll, source->image->process_start), now);
    uint64_t today = clock_ns(CLOCK_REALTIME), modified = SMALLER(file_modified_ns(&status), today);
    uint64_t until = now - SMALLER(today - modified, now - from);
    for (size_t i = 0; i < count; i++)
        source->table.functions.items[first + i].time = from + (until - from) / count * (i + 1);
}

Error *jit_source_poll(JitSource *source, uint64_t now, bool is_last)
{
    if (source->dump.fd < 0 && source->image->dump_path)
        source->dump.fd = open_trusted(source, source->image->dump_path);
    size_t most_reads = is_last ? MOST_READS : READS_IN_A_POLL;
    source->is_behind = false;
    TRY(read_news(source, &source->dump, jit_parse_dump, most_reads));
    // A runtime that writes both says the same in each, and the dump also says when.
    if (source->dump.fd < 0 || source->dump.parser.is_damaged)
        follow_map(source);
    size_t first = source->table.functions.count;
    TRY(read_news(source, &source->map, jit_parse_perf_map, most_reads));
    if (source->dump.parser.is_damaged || source->map.parser.is_damaged)
        source->trouble = "is damaged";
    if (source->table.is_full)
        source->trouble = "has more entries than dprof keeps";
    if (is_last && source->map.pending.count) {
        TRY(vector_push(&source->map.pending, '\n'));
        TRY(parse_pending(source, &source->map, jit_parse_perf_map));
    }
    date_entries(source, first, now);
    source->last_poll = now;
    return NULL;
}
