#include "object/keeper.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/hash_index.h"
#include "object/internal.h"

enum { SLICE_SIZE = 2 << 20 };

typedef struct {
    char text[sizeof(BuildIdText) + 64];
} EntryName;

// The size is part of the name because stripping a file leaves its build ID as it was.
static EntryName entry_name(const ObjectIdentity *identity)
{
    EntryName name;
    uint64_t version =
        hash_mix(hash_bytes(identity->path, strlen(identity->path)), identity->modified);
    if (identity->build_id.size)
        snprintf(name.text, sizeof name.text, "%s-%" PRIu64,
                 build_id_text(&identity->build_id).text, identity->size);
    else
        snprintf(name.text, sizeof name.text, "file-%016" PRIx64 "-%" PRIu64, version,
                 identity->size);
    return name;
}

Error *keeper_find(const ObjectIdentity *identity, char **path)
{
    return cache_find(entry_name(identity).text, path);
}

static void end_copy(Keeper *keeper)
{
    if (keeper->is_copying)
        cache_draft_free(&keeper->draft);
    keeper->is_copying = false;
}

void keeper_free(Keeper *keeper)
{
    end_copy(keeper);
    vector_free(&keeper->waiting);
}

Error *keeper_add(Keeper *keeper, const Object *object)
{
    AUTO_FREE char *path = NULL;
    if (!object->binary || object->binary->fd < 0)
        return NULL;
    TRY(error_tolerate(keeper_find(&object->identity, &path)));
    if (path)
        return NULL;
    TRY(vector_push(&keeper->waiting, object));
    const Object **last = vector_last(&keeper->waiting);
    if (keeper->is_copying) {
        last[0] = last[-1];
        last[-1] = object;
    }
    return NULL;
}

static Error *copy_slice(Keeper *keeper, const Object *object, bool *is_done)
{
    const ObjectIdentity *identity = &object->identity;
    if (!keeper->is_copying) {
        *keeper = (Keeper){keeper->waiting, true, CACHE_NO_DRAFT};
        TRY(cache_draft_begin(&keeper->draft, entry_name(identity).text, identity->size));
    }
    // The first shares blocks where the file system can, but does not cross to another.
    int source = object->binary->fd;
    off_t offset = (off_t)keeper->copied;
    ssize_t size = copy_file_range(source, &offset, keeper->draft.file.fd, NULL, SLICE_SIZE, 0);
    if (size <= 0)
        size = sendfile(keeper->draft.file.fd, source, &offset, SLICE_SIZE);
    if (size <= 0 || !object_is_intact(object))
        return error_new("%s cannot be copied", identity->path);
    keeper->copied += (uint64_t)size;
    *is_done = keeper->copied >= identity->size;
    return *is_done ? cache_draft_commit(&keeper->draft) : NULL;
}

Error *keeper_work(Keeper *keeper)
{
    bool is_done = true;
    Error *error = copy_slice(keeper, *vector_last(&keeper->waiting), &is_done);
    if (error || is_done) {
        end_copy(keeper);
        keeper->waiting.count--;
    }
    return error_tolerate(error);
}
