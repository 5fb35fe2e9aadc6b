#include "formats/export/spool.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

enum { BLOCK_SIZE = 16000 };

void spool_free(Spool *spool)
{
    VECTOR_EACH (lane, &spool->lanes) {
        vector_free(&lane->blocks);
        buffer_free(&lane->tail);
    }
    vector_free(&spool->lanes);
    buffer_free(&spool->block);
    if (spool->is_open)
        file_close(&spool->fd);
}

Error *spool_end_record(Spool *spool, SpoolLane *lane)
{
    TRY(buffer_check(&lane->tail));
    Bytes bytes = buffer_bytes(&lane->tail);
    if (bytes.size < BLOCK_SIZE)
        return NULL;
    if (!spool->is_open)
        TRY(file_open_nameless(&spool->fd));
    spool->is_open = true;
    Error *error = file_write_all(spool->fd, bytes);
    TRY(error_advise(error_wrap(error, "cannot write a temporary file"),
                     "set TMPDIR to a folder with room"));
    TRY(vector_push(&lane->blocks, (SpoolBlock){spool->size, bytes.size}));
    spool->size += bytes.size;
    buffer_clear(&lane->tail);
    return NULL;
}

Error *spool_read(Spool *spool, const SpoolLane *lane, size_t index, Bytes *bytes)
{
    *bytes = buffer_bytes(&lane->tail);
    if (index == lane->blocks.count)
        return NULL;
    SpoolBlock block = lane->blocks.items[index];
    TRY(vector_resize(&spool->block.bytes, block.size));
    ssize_t got = pread(spool->fd, spool->block.bytes.items, block.size, (off_t)block.offset);
    if (got != (ssize_t)block.size)
        return error_from_errno(got < 0 ? errno : EIO, "cannot read a temporary file");
    *bytes = buffer_bytes(&spool->block);
    return NULL;
}
