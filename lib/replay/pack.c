#include "replay/pack.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/trace/writer.h"
#include "object/source_search.h"
#include "replay/naming.h"
#include "replay/packed_names.h"

enum { PART_SIZE = 4 << 20 };

typedef struct {
    const RawProfile *raw;
    const ReplayOptions *options;
    Profile *profile;
    PackSummary *summary;
    TraceWriter *writer;
    Strings sources_tried;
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

static Error *attach(Packer *packer, uint32_t module, TraceRole role, const char *name, Bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at += PART_SIZE) {
        TraceAttachment part = {
            module, role, name, at, {bytes.data + at, SMALLER(PART_SIZE, bytes.size - at)}};
        TRY(trace_write(packer->writer, &(TraceItem){TRACE_ATTACHMENT, .attachment = part}, NULL));
    }
    return NULL;
}

static Error *attach_files(Packer *packer, const RawModule *module, uint32_t id)
{
    SCOPED(object_release) Object *object = NULL;
    TRY(error_tolerate(object_find(&module->identity, &packer->options->search, &object)));
    // The vDSO is in the recording already.
    if (!object || *module->identity.path != '/')
        return NULL;
    ObjectFiles files;
    TRY(object_files(object, &files));
    TRY(attach(packer, id, TRACE_ROLE_BINARY, "", files.binary));
    TRY(attach(packer, id, TRACE_ROLE_DEBUG_FILE, "", files.debug));
    return attach(packer, id, TRACE_ROLE_SHARED_DEBUG_FILE, "", files.shared_debug);
}

static Error *attach_source(Packer *packer, uint32_t module, const char *name)
{
    size_t known = strings_count(&packer->sources_tried);
    StringId id;
    TRY(strings_add(&packer->sources_tried, name, &id));
    if (id < known)
        return NULL;
    Bytes contents = profile_packed_source(packer->profile, name);
    SCOPED(found_source_free) FoundSource found = {0};
    if (!contents.size)
        TRY(source_find(&packer->options->search, name, &found));
    contents = found.path ? buffer_bytes(&found.contents) : contents;
    packer->summary->source_count += contents.size != 0;
    return attach(packer, module, TRACE_ROLE_SOURCE, name, contents);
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
    TraceModule record = {(TraceModuleKind)module->key.kind, module->key.version,
                          module->identity.path, build_id_bytes(&module->key.build_id),
                          .file_time = module->key.version};
    uint32_t id;
    TRY(trace_write(packer->writer, &(TraceItem){TRACE_MODULE, .module = record}, &id));
    SCOPED(buffer_free) Buffer bytes = {0};
    packed_names_encode(names, &named->offsets, &bytes);
    TRY(buffer_check(&bytes));
    TRY(attach(packer, id, TRACE_ROLE_NAMES, "", buffer_bytes(&bytes)));
    packer->summary->module_count++;
    if (!packer->summary->has_code || module->key.kind > TRACE_MODULE_LIBRARY)
        return NULL;
    VECTOR_EACH (frame, &names->frames)
        if (frame->line)
            TRY(attach_source(packer, id, strings_get(&names->strings, frame->file)));
    return attach_files(packer, module, id);
}

Error *replay_pack(const char *path, const ReplayOptions *given, int out, Profile *profile,
                   PackSummary *summary)
{
    ReplayOptions options = *given;
    options.with_lines = options.with_code = options.prefers_files = true;
    SCOPED(raw_free) RawProfile raw = {0};
    AUTO_CLOSE int in = -1;
    TRY(raw_read_file(&raw, path, &options, profile, &in));
    *summary = (PackSummary){.has_code = given->with_code || raw.has_code};
    SCOPED(packer_free) Packer packer = {&raw, &options, profile, summary};
    TRY(copy_recording(in, raw.recorded_size, out));
    TRY(trace_writer_create(out, &packer.writer));
    TRY(trace_begin_segment(
        packer.writer, &(TraceRecording){.flags = TRACE_SUPPLEMENT, .recorder = DPROF_VERSION}));
    TRY(name_modules(&raw, NULL, &options, &profile->strings, pack_module, &packer));
    TRY(trace_flush(packer.writer));
    summary->size = raw.recorded_size + trace_bytes_written(packer.writer);
    return NULL;
}
