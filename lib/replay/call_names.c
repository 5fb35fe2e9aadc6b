#include "replay/call_names.h"

#include "object/demangle.h"
#include "replay/syscall_sums.h"

typedef struct {
    uint32_t module_and_signature[2];
    uint32_t function;
} Known;

typedef TABLE(Known) KnownFunctions;

// What is inlined at a function's first instruction is no part of its name.
static Frame frame_of_code(const Profile *profile, const NamedFrames *named, uint32_t raw_frame)
{
    FrameSpan span = named->spans[raw_frame];
    Frame frame = profile->frames.items[named->frames.items[span.first]];
    FunctionKey key = profile_function(profile, frame.function)->key;
    if (span.count > 1 && key.line) {
        frame.file = key.file;
        frame.line = key.line;
    }
    return frame;
}

static Error *index_functions(const Profile *profile, KnownFunctions *known)
{
    for (uint32_t id = (uint32_t)profile->functions.count; id-- > 0;) {
        FunctionKey key = profile_function(profile, id)->key;
        uint32_t identity[2] = {key.module, key.signature};
        Known *entry;
        TRY(table_put(known, &identity, &entry));
        entry->function = id;
    }
    return NULL;
}

// A library call has no file or line, but is the same function as the one that samples found.
static Error *add_import(Profile *profile, const KnownFunctions *known, uint32_t module,
                         StringId symbol, uint32_t *id)
{
    Demangled names;
    TRY(demangle(&profile->strings, profile_text(profile, symbol), &names));
    uint32_t identity[2] = {module, names.signature};
    const Known *same = table_find(known, &identity);
    if (same) {
        *id = same->function;
        return NULL;
    }
    Function function = {{module, names.signature}, names.name, .symbol = names.symbol};
    return profile_add_function(profile, &function, id);
}

static Error *name_function(const RawProfile *raw, NamedFrames *named, const KnownFunctions *known,
                            RawFunction *function, Profile *profile)
{
    RawFunctionKey key = function->key;
    Frame frame = {0};
    if (key.kind == TRACE_FUNCTION_CODE) {
        frame = frame_of_code(profile, named, function->raw_frame);
    } else if (key.kind == TRACE_FUNCTION_SYSCALL && key.name) {
        return add_syscall_frame(profile, (StringId)key.name, &function->frame);
    } else if (key.kind == TRACE_FUNCTION_IMPORT && key.name) {
        uint32_t module;
        TRY(name_module_alone(raw, key.module, profile, named, &module));
        TRY(add_import(profile, known, module, (StringId)key.name, &frame.function));
    } else {
        const char *name = key.name ? profile_text(profile, (StringId)key.name) : UNKNOWN_NAME;
        return profile_add_marker(profile, key.kind == TRACE_FUNCTION_OFF_CPU ? OFF_CPU_NAME : name,
                                  &function->frame);
    }
    return table_intern(&profile->frames, &frame, &function->frame);
}

Error *name_functions(RawProfile *raw, NamedFrames *named, Profile *profile)
{
    RawCalls *calls = &raw->calls;
    if (!calls->functions.count)
        return NULL;
    AUTO_TABLE KnownFunctions known = {0};
    TRY(index_functions(profile, &known));
    VECTOR_EACH (function, &calls->functions)
        TRY(name_function(raw, named, &known, function, profile));
    VECTOR_EACH (id, &calls->defined)
        TRY(vector_push(&profile->calls.frames, calls->functions.items[*id].frame));
    return NULL;
}
