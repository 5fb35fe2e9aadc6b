#include "replay/places.h"

#include "base/file.h"
#include "replay/transfer.h"

void places_free(Places *places)
{
    vector_free(&places->files);
    table_free(&places->places);
    free(TAKE(places->spans));
    vector_free(&places->frames);
}

static Error *identify_at(const char *root, const ObjectSearch *search, ObjectIdentity *identity)
{
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s%s", root, identity->path));
    int fd;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    SCOPED(object_release) Object *object = NULL;
    TRY(object_from_fd(fd, path, search, &object));
    ObjectIdentity found = *object_identity(object);
    if (identity->build_id.size && !build_id_equal(&identity->build_id, &found.build_id))
        return NULL;
    found.path = identity->path;
    *identity = found;
    return NULL;
}

static Error *identify(const ObjectSearch *search, uint64_t written_ns, Profile *profile,
                       ObjectIdentity *identity)
{
    bool is_certain = identity->build_id.size;
    if (search->sysroot)
        TRY(error_tolerate(identify_at(search->sysroot, search, identity)));
    if (identity->size)
        return NULL; // a copy has a time of its own
    TRY(error_tolerate(identify_at("", search, identity)));
    if (is_certain || !written_ns || identity->modified <= written_ns)
        return NULL;
    return profile_add_note(profile,
                            "%s is newer than the profile, which has no build ID to check it by, "
                            "so its names may be wrong; name the old copy's root folder with "
                            "--sysroot",
                            identity->path);
}

static Error *add_module(RawProfile *raw, const MappedFile *file, const ReplayOptions *options,
                         uint64_t written_ns, Profile *profile, uint32_t *id)
{
    RawModuleKey key = {file->build_id,
                        file->is_program ? TRACE_MODULE_PROGRAM : TRACE_MODULE_LIBRARY, file->path};
    TRY(table_intern(&raw->modules, &key, id));
    RawModule *module = &raw->modules.items[*id];
    if (module->identity.path)
        return NULL;
    module->identity = (ObjectIdentity){profile_text(profile, file->path), file->build_id};
    module->mapping = (TraceMapping){
        .start = file->start, .size = file->limit - file->start, .offset = file->file_offset};
    return identify(&options->search, written_ns, profile, &module->identity);
}

Error *places_name(Places *places, const ReplayOptions *options, uint64_t written_ns,
                   Profile *profile)
{
    if (!places->places.count)
        return NULL;
    SCOPED(raw_free) RawProfile raw = {0};
    AUTO_FREE uint32_t *modules = NULL;
    AUTO_VECTOR IdVector raw_frames = {0};
    TRY(memory_allocate_ids(places->files.count, &modules));
    VECTOR_EACH (place, &places->places) {
        uint32_t *module = &modules[place->file], frame;
        if (*module == NO_ID)
            TRY(add_module(&raw, &places->files.items[place->file], options, written_ns, profile,
                           module));
        TRY(table_intern(&raw.frames, &((RawFrame){place->offset, *module}), &frame));
        TRY(vector_push(&raw_frames, frame));
    }
    SCOPED(named_frames_free) NamedFrames named = {0};
    TRY(name_frames(&raw, NULL, options, profile, &named));
    TRY(ALLOCATE(&places->spans, raw_frames.count));
    for (size_t i = 0; i < raw_frames.count; i++)
        places->spans[i] = named.spans[raw_frames.items[i]];
    return vector_copy(&places->frames, &named.frames);
}
