#include "replay/pack.h"

#include <unistd.h>

#include "base/file.h"
#include "formats/trace/writer.h"
#include "object/source_search.h"
#include "replay/naming.h"
#include "replay/packed_names.h"

enum { PART_SIZE = 4 << 20 };

typedef struct {
    const ReplayOptions *options;
    Profile *profile;
    PackSummary *summary;
    TraceWriter *writer;
    Strings sources_tried;
    bool adds_code; // rather than only keeping what the trace has
} Packer;

static void packer_free(Packer *packer)
{
    trace_writer_destroy(packer->writer);
    strings_free(&packer->sources_tried);
}

static Error *copy_recording(int in, uint64_t size, int out)
{
    for (uint64_t done = 0; done < size;) {
        uint8_t block[1 << 16];
        ssize_t count = pread(in, block, SMALLER(sizeof block, size - done), (off_t)done);
        if (count <= 0)
            return error_new("the trace cannot be read a second time; save it to a file first");
        TRY(file_write_all(out, (Bytes){block, (size_t)count}));
        done += (uint64_t)count;
    }
    return NULL;
}

static Error *attach(Packer *packer, TraceAttachment whole)
{
    TraceAttachment part = whole;
    part.name = whole.name ? whole.name : "";
    part.size = whole.bytes.size;
    for (; part.offset < part.size; part.offset += PART_SIZE) {
        part.bytes =
            (Bytes){whole.bytes.data + part.offset, SMALLER(PART_SIZE, part.size - part.offset)};
        TRY(trace_write(packer->writer, &(TraceItem){TRACE_ATTACHMENT, .attachment = part}, NULL));
    }
    return NULL;
}

static Error *attach_files(Packer *packer, const ObjectIdentity *identity, uint32_t id)
{
    // The vDSO is in the recording already.
    if (*identity->path != '/')
        return NULL;
    ObjectFiles files = {identity->image, identity->debug_image, identity->shared_debug_image};
    SCOPED(object_release) Object *object = NULL;
    if (packer->adds_code)
        TRY(error_tolerate(object_find(identity, &packer->options->search, &object)));
    if (object)
        TRY(object_files(object, &files));
    if (!files.binary.size && packer->adds_code)
        TRY(profile_add_note(packer->profile,
                             "no code was packed for %s: its file is gone or has changed; name a "
                             "tree with a copy by --sysroot",
                             identity->path));
    TRY(attach(packer, (TraceAttachment){id, TRACE_ROLE_BINARY, .bytes = files.binary}));
    TRY(attach(packer, (TraceAttachment){id, TRACE_ROLE_DEBUG_FILE, .bytes = files.debug}));
    return attach(packer,
                  (TraceAttachment){id, TRACE_ROLE_SHARED_DEBUG_FILE, .bytes = files.shared_debug});
}

static Error *attach_source(Packer *packer, const NamedModule *named, uint32_t module,
                            const char *name)
{
    size_t known = strings_count(&packer->sources_tried);
    StringId id;
    TRY(strings_add(&packer->sources_tried, name, &id));
    if (id < known)
        return NULL;
    // A trace from elsewhere could name any of this user's files, to have it sent back.
    const ObjectIdentity *identity = &named->module->identity;
    bool is_named_by_trace = named->names.is_packed || identity->image.size ||
                             identity->debug_image.size || identity->shared_debug_image.size;
    PackedSource source = profile_packed_source(packer->profile, name);
    SCOPED(found_source_free) FoundSource found = {0};
    if (!source.contents.size && packer->adds_code)
        TRY((is_named_by_trace ? source_find_in_folders : source_find)(&packer->options->search,
                                                                       name, &found));
    if (found.path)
        source = (PackedSource){0, buffer_bytes(&found.contents), found.modified};
    else if (found.is_private)
        TRY(profile_add_note(packer->profile, PRIVATE_SOURCE_NOTE, name));
    if (identity->modified && found.modified > identity->modified)
        TRY(profile_add_note(packer->profile, NEWER_SOURCE_NOTE, found.path));
    packer->summary->source_count += source.contents.size != 0;
    return attach(packer, (TraceAttachment){module, TRACE_ROLE_SOURCE, name,
                                            .bytes = source.contents, .modified = source.modified});
}

static Error *pack_module(void *context, const NamedModule *named)
{
    Packer *packer = context;
    const RawModule *module = named->module;
    const Names *names = &named->names;
    if (module->key.kind == TRACE_MODULE_MARKER || module->key.kind == TRACE_MODULE_UNKNOWN)
        return NULL;
    if (names->is_missing)
        return profile_add_note(packer->profile, "no names were packed for %s: %s",
                                path_base_name(module->identity.path),
                                strings_get(&names->strings, names->advice));
    if (names->warning)
        TRY(profile_add_note(packer->profile, "%s", strings_get(&names->strings, names->warning)));
    TraceModule record = {(TraceModuleKind)module->key.kind, module->key.version,
                          module->identity.path, build_id_bytes(&module->key.build_id),
                          .file_time = module->key.version};
    uint32_t id;
    TRY(trace_write(packer->writer, &(TraceItem){TRACE_MODULE, .module = record}, &id));
    SCOPED(buffer_free) Buffer bytes = {0};
    packed_names_encode(names, &named->offsets, &bytes);
    TRY(buffer_check(&bytes));
    TRY(attach(packer, (TraceAttachment){id, TRACE_ROLE_NAMES, .bytes = buffer_bytes(&bytes)}));
    packer->summary->module_count++;
    if (!packer->summary->has_code || module->key.kind > TRACE_MODULE_LIBRARY)
        return NULL;
    VECTOR_EACH (frame, &names->frames)
        if (frame->line)
            TRY(attach_source(packer, named, id, strings_get(&names->strings, frame->file)));
    return attach_files(packer, &module->identity, id);
}

Error *replay_pack(const char *path, const ReplayOptions *given, int out, Profile *profile,
                   PackSummary *summary)
{
    ReplayOptions options = *given;
    options.with_lines = options.with_code = options.prefers_files = true;
    SCOPED(raw_free) RawProfile raw = {0};
    SCOPED(source_close) Source source;
    TRY(source_open(&source, path));
    if (!source_is_trace(&source))
        return error_new("%s is not a plain dprof trace, and only those can be packed; 'dprof "
                         "export-pprof' saves any other profile with its names",
                         source.name);
    TRY(raw_read_file(&raw, &source, &options, profile));
    *summary = (PackSummary){.has_code = given->with_code || raw.has_code};
    SCOPED(packer_free)
    Packer packer = {&options, profile, summary, .adds_code = given->with_code};
    TRY(copy_recording(source.fd, raw.recorded_size, out));
    TRY(trace_writer_create(out, &packer.writer));
    TRY(trace_begin_segment(
        packer.writer, &(TraceRecording){.flags = TRACE_SUPPLEMENT, .recorder = DPROF_VERSION}));
    TRY(name_modules(&raw, NULL, &options, &profile->strings, pack_module, &packer));
    TRY(trace_flush(packer.writer));
    summary->size = raw.recorded_size + trace_bytes_written(packer.writer);
    return NULL;
}
