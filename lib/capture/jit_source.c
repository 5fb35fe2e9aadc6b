#include "capture/jit_source.h"

#include <fcntl.h>
#include <stdio.h>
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

// Anyone can put a file in /tmp, and an earlier process with the same id may have left one.
static int open_trusted(const JitSource *source, const char *path)
{
    static const uint64_t CLOCK_SLACK = 20 * NS_PER_MS; // files' times are coarse
    path += strspn(path, "/");
    uint64_t age = clock_ns(CLOCK_MONOTONIC) - source->image->process_start;
    struct stat seen, opened;
    if (fstatat(source->root, path, &seen, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(seen.st_mode) ||
        (seen.st_uid != source->origin.user && seen.st_uid != geteuid()) ||
        file_modified_ns(&seen) + age + CLOCK_SLACK < clock_ns(CLOCK_REALTIME))
        return -1;
    int fd = openat(source->root, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd >= 0 && (fstat(fd, &opened) != 0 || opened.st_ino != seen.st_ino))
        file_close(&fd);
    return fd;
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

static Error *read_news(JitSource *source, JitFile *file, JitFormat *parse, bool is_last)
{
    size_t most_reads = is_last ? MOST_READS : READS_IN_A_POLL;
    for (size_t i = 0; i < most_reads && file->fd >= 0 && !file->parser.is_damaged; i++) {
        TRY(vector_reserve(&file->pending, file->pending.count + READ_SIZE));
        ssize_t size = read(file->fd, file->pending.items + file->pending.count, READ_SIZE);
        if (size <= 0)
            break;
        file->pending.count += (size_t)size;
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

static Error *read_map(JitSource *source, uint64_t now, bool is_last)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%u.map", source->origin.inner_pid);
    // A runtime that writes both says the same in each, and the dump also says when.
    if (source->map.fd < 0 && source->dump.fd < 0)
        source->map.fd = open_trusted(source, path);
    size_t first = source->table.functions.count;
    TRY(read_news(source, &source->map, jit_parse_perf_map, is_last));
    if (is_last && source->map.pending.count) {
        TRY(vector_push(&source->map.pending, '\n'));
        TRY(parse_pending(source, &source->map, jit_parse_perf_map));
    }
    date_entries(source, first, now);
    return NULL;
}

Error *jit_source_poll(JitSource *source, uint64_t now, bool is_last)
{
    if (source->dump.fd < 0 && source->image->dump_path)
        source->dump.fd = open_trusted(source, source->image->dump_path);
    TRY(read_news(source, &source->dump, jit_parse_dump, is_last));
    TRY(read_map(source, now, is_last));
    source->last_poll = now;
    return NULL;
}

Error *jit_source_reread(JitSource *source)
{
    file_close(&source->map.fd);
    source->map.pending.count = 0;
    source->map.parser = (JitParser){0};
    return read_map(source, source->last_poll, true);
}
