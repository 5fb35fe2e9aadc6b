// Follows one process's /tmp/perf-PID.map and jitdump file.
#pragma once

#include <sys/stat.h>

#include "capture/jit_formats.h"
#include "space/space.h"

enum { JIT_TAIL_SIZE = 256 };

typedef struct {
    int fd;
    struct stat status; // at the last poll
    off_t offset;
    uint8_t tail[JIT_TAIL_SIZE]; // what lay before the offset, to notice a rewriting
    JitParser parser;
    VECTOR(uint8_t) pending; // the start of an entry
} JitFile;

// An address that was hit before anything named it.
typedef struct {
    uint64_t address, time;
} JitGap;

typedef struct {
    Image *image;
    JitTable table;
    TABLE(JitGap) gaps;
    JitFile map, dump;
    // Noted while the process lives, since many write their file as they end.
    int root; // its root folder
    TaskOrigin origin;
    uint64_t last_poll;
    bool is_behind;      // the last poll left some unread
    const char *trouble; // why a file that is there gives no names; static
} JitSource;

void jit_source_init(JitSource *source, Image *image);
void jit_source_free(JitSource *source);

// Reads what has been added, or the first few megabytes of it. With `is_last` it reads everything,
// also a last line that has no end.
MUST_CHECK Error *jit_source_poll(JitSource *source, uint64_t now, bool is_last);
