#include "tests/unit/profile_builder.h"

#include "tests/unit/check.h"

enum { FIRST_PID = 100, MODULE_SIZE = 1 << 24, CODE_OFFSET = 0x1000 };

typedef struct {
    bool inlined;
    StringId name, signature, module, file;
    uint32_t line;
} FrameText;

static StringId intern(Profile *profile, const char *text)
{
    StringId id = 0;
    assert_ok(strings_add(&profile->strings, text, &id));
    return id;
}

static ssize_t keep_written(void *cookie, const char *bytes, size_t size)
{
    buffer_put(cookie, bytes, size);
    return (ssize_t)size;
}

void builder_init(ProfileBuilder *builder)
{
    *builder = (ProfileBuilder){0};
    Profile *profile = &builder->profile;
    uint32_t metric;
    assert_ok(profile_init(profile));
    assert_ok(profile_add_metric(profile, "cpu", UNIT_NANOSECONDS, &metric));
    assert_ok(profile_add_metric(profile, "samples", UNIT_COUNT, &metric));
    profile->recording.path = intern(profile, "test.data");
    profile->recording.command = intern(profile, "./app");
    builder_thread(builder, FIRST_PID, FIRST_PID, "app");
    builder->stream =
        fopencookie(&builder->pending, "w", (cookie_io_functions_t){.write = keep_written});
    assert_non_null(builder->stream);
}

void builder_free(ProfileBuilder *builder)
{
    fclose(builder->stream);
    buffer_free(&builder->pending);
    buffer_free(&builder->output);
    slice_free(&builder->slice);
    filter_free(&builder->filter);
    profile_free(&builder->profile);
}

int builder_setup(void **state)
{
    *state = malloc(sizeof(ProfileBuilder));
    if (!*state)
        return -1;
    builder_init(*state);
    return 0;
}

int builder_teardown(void **state)
{
    builder_free(*state);
    free(*state);
    return 0;
}

void builder_thread(ProfileBuilder *builder, uint32_t pid, uint32_t tid, const char *name)
{
    Profile *profile = &builder->profile;
    uint32_t process = 0;
    assert_ok(table_intern(&profile->processes, &((TaskKey){pid, 0}), &process));
    assert_ok(table_intern(&profile->threads, &((TaskKey){tid, 0}), &builder->thread));
    Thread *thread = &profile->threads.items[builder->thread];
    thread->process = process;
    thread->name = intern(profile, name);
    if (!profile->processes.items[process].name)
        profile->processes.items[process].name = thread->name;
}

// Takes the text up to the first of `stops` that has no backslash before it.
static const char *take_until(const char **text, const char *stops, Buffer *taken)
{
    for (; **text && !strchr(stops, **text); ++*text) {
        *text += **text == '\\';
        buffer_put(taken, *text, 1);
    }
    return buffer_text(taken);
}

static bool take_mark(const char **text, char mark)
{
    bool found = **text == mark;
    *text += found;
    return found;
}

static FrameText take_frame(Profile *profile, const char **text)
{
    SCOPED(buffer_free) Buffer taken = {0};
    FrameText frame = {.inlined = take_mark(text, '+')};
    frame.name = intern(profile, take_until(text, "(@#;", &taken));
    frame.signature = intern(profile, take_until(text, "@#;", &taken));
    buffer_clear(&taken);
    frame.module = intern(profile, take_mark(text, '@') ? take_until(text, "#;", &taken) : "app");
    buffer_clear(&taken);
    if (take_mark(text, '#'))
        frame.file = intern(profile, take_until(text, ":;", &taken));
    buffer_clear(&taken);
    if (take_mark(text, ':'))
        frame.line = (uint32_t)strtoul(take_until(text, ";", &taken), NULL, 10);
    take_mark(text, ';');
    return frame;
}

static ModuleKind kind_of(const char *name)
{
    if (strcmp(name, "kernel") == 0)
        return MODULE_KERNEL;
    if (strcmp(name, "jit") == 0)
        return MODULE_JIT;
    return strncmp(name, "lib", strlen("lib")) == 0 ? MODULE_LIBRARY : MODULE_PROGRAM;
}

static uint32_t add_module(Profile *profile, StringId name)
{
    uint32_t id = MODULE_ID_NONE + 1;
    for (; id < profile->modules.count; id++)
        if (profile->modules.items[id].name == name)
            return id;
    const char *text = profile_text(profile, name);
    Module module = {.kind = kind_of(text), .name = name, .file_offset = CODE_OFFSET};
    module.start = (uint64_t)id * MODULE_SIZE;
    module.limit = module.start + MODULE_SIZE;
    assert_ok(strings_add_format(&profile->strings, &module.path, "/opt/%s", text));
    assert_ok(strings_add_format(&profile->strings, &module.build_id, "b1d%05x", id));
    assert_ok(vector_push(&profile->modules, module));
    return id;
}

static uint32_t add_frame(Profile *profile, const FrameText *text, uint64_t offset)
{
    const char *name = profile_text(profile, text->name);
    uint32_t id = 0;
    if (*name == '[') {
        assert_ok(profile_add_marker(profile, name, &id));
        return id;
    }
    Function function = {.key = {add_module(profile, text->module), text->signature, text->file},
                         .name = text->name,
                         .unnamed = strstr(name, "+0x") != NULL};
    Frame frame = {offset, 0, text->file, text->line, text->inlined};
    assert_ok(profile_add_function(profile, &function, &frame.function));
    assert_ok(table_intern(&profile->frames, &frame, &id));
    return id;
}

// As in a real profile, an address stands for one whole series of inlined calls.
static uint64_t offset_of_call(const char *text)
{
    const char *end = strchrnul(text, ';');
    while (*end && end[1] == '+')
        end = strchrnul(end + 1, ';');
    return CODE_OFFSET + hash_bytes(text, (size_t)(end - text)) % MODULE_SIZE;
}

void builder_add(ProfileBuilder *builder, const char *stack, int64_t cpu)
{
    Profile *profile = &builder->profile;
    Sample sample = {STACK_ROOT, builder->thread};
    uint64_t offset = CODE_OFFSET;
    while (*stack) {
        if (*stack != '+')
            offset = offset_of_call(stack);
        FrameText text = take_frame(profile, &stack);
        uint32_t frame = add_frame(profile, &text, offset);
        assert_ok(profile_add_stack(profile, sample.stack, frame, &sample.stack));
    }
    assert_ok(profile_add_value(profile, sample, BUILT_CPU, cpu));
    assert_ok(profile_add_value(profile, sample, BUILT_SAMPLES, 1));
    VECTOR_EACH (metric, &profile->metrics)
        metric->sample_count++;
    profile->recording.samples++;
}

const Slice *builder_slice(ProfileBuilder *builder, uint32_t metric)
{
    assert_ok(profile_label_functions(&builder->profile));
    assert_ok(slice_build(&builder->slice, &builder->profile, &builder->filter, metric));
    return &builder->slice;
}

uint32_t builder_function(const ProfileBuilder *builder, const char *label)
{
    for (uint32_t i = 0; i < builder->profile.functions.count; i++)
        if (strcmp(profile_label(&builder->profile, i), label) == 0)
            return i;
    fail_msg("no function is labelled %s", label);
    return NO_ID;
}

const char *builder_output(ProfileBuilder *builder)
{
    fflush(builder->stream);
    buffer_free(&builder->output);
    builder->output = builder->pending;
    builder->pending = (Buffer){0};
    return buffer_text(&builder->output);
}
