#include "formats/import/pprof.h"

#include <inttypes.h>

#include "formats/import/pprof_frames.h"
#include "formats/import/pprof_metrics.h"
#include "formats/import/pprof_pruning.h"

enum {
    MOST_COMMENTS = 16,
    MOST_LABELS_NAMED = 5,
    PROGRESS_STEP = 4096,
    // Inlined calls let a byte stand for many frames.
    FREE_FRAMES = 1 << 24,
    MOST_FRAMES_A_BYTE = 64,
};

typedef enum {
    ROLE_UNSEEN,
    ROLE_PID,
    ROLE_TID,
    ROLE_PROCESS,
    ROLE_THREAD,
    ROLE_IMPLIED, // by the values
    ROLE_OTHER,
} LabelRole;

typedef struct {
    PprofMessage message;
    PprofFrames made;
    PprofColumn columns[IMPORT_MOST_METRICS];
    int64_t sizes[IMPORT_MOST_METRICS]; // by column: its sum without signs, which bounds all others
    bool *dropped;
    uint8_t *roles; // by string
    Buffer other_labels;
    size_t other_label_count;
    PprofSample sample;
    IdVector frames;
    uint64_t frame_count, negative_count;
} Reader;

static void reader_free(Reader *reader)
{
    pprof_message_free(&reader->message);
    pprof_frames_free(&reader->made);
    free(reader->dropped);
    free(reader->roles);
    buffer_free(&reader->other_labels);
    pprof_sample_free(&reader->sample);
    vector_free(&reader->frames);
}

static LabelRole role_named(const char *key)
{
    static const struct {
        const char *key;
        LabelRole role;
    } roles[] = {
        {"pid", ROLE_PID},
        {"process_id", ROLE_PID},
        {"tid", ROLE_TID},
        {"thread_id", ROLE_TID},
        {"thread id", ROLE_TID},
        {"process", ROLE_PROCESS},
        {"comm", ROLE_PROCESS},
        {"process_name", ROLE_PROCESS},
        {"thread", ROLE_THREAD},
        {"thread_name", ROLE_THREAD},
        {"thread name", ROLE_THREAD},
        {"thread_comm", ROLE_THREAD},
        {"bytes", ROLE_IMPLIED},
        {"pprof::base", ROLE_IMPLIED},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strcmp(key, roles[i].key) == 0)
            return roles[i].role;
    return ROLE_OTHER;
}

static Error *learn_role(Reader *reader, uint64_t key)
{
    StringId id;
    TRY(pprof_string(&reader->message, key, &id));
    const char *name = profile_text(reader->message.import->profile, id);
    reader->roles[key] = role_named(name);
    if (reader->roles[key] == ROLE_OTHER && reader->other_label_count++ < MOST_LABELS_NAMED)
        buffer_put_format(&reader->other_labels, "%s%.40s",
                          reader->other_label_count > 1 ? ", " : "", name);
    return NULL;
}

static Error *find_thread(Reader *reader, uint32_t *id)
{
    PprofMessage *message = &reader->message;
    ImportedThread thread = {0};
    VECTOR_EACH (label, &reader->sample.labels) {
        if (!reader->roles[label->key])
            TRY(learn_role(reader, label->key));
        LabelRole role = reader->roles[label->key];
        if (role >= ROLE_IMPLIED)
            continue;
        StringId text;
        TRY(pprof_string(message, label->text, &text));
        bool is_of_process = role == ROLE_PID || role == ROLE_PROCESS;
        if (text && (role == ROLE_PROCESS || role == ROLE_THREAD))
            *(is_of_process ? &thread.process_name : &thread.name) = text;
        else
            *(is_of_process ? &thread.pid : &thread.tid) =
                text ? strtoull(profile_text(message->import->profile, text), NULL, 10)
                     : label->number;
    }
    return import_add_thread(message->import, thread, id);
}

static Error *find_stack(Reader *reader, uint32_t *stack)
{
    const PprofMessage *message = &reader->message;
    const PprofSample *sample = &reader->sample;
    IdVector *frames = &reader->frames;
    frames->count = 0;
    for (size_t i = sample->locations.count; i-- && frames->count <= IMPORT_DEEPEST_STACK;) {
        uint64_t id = sample->locations.items[i];
        uint32_t location = pprof_find(&message->locations, id);
        if (location == NO_ID)
            return pprof_fault(message, sample->at,
                               "a sample is at location %" PRIu64 ", which is not there", id);
        FrameSpan span = reader->made.spans[location];
        TRY(vector_reserve(frames, frames->count + span.count));
        for (uint32_t j = 0; j < span.count; j++)
            frames->items[frames->count++] = reader->made.frames.items[span.first + j];
    }
    Import *import = message->import;
    TRY(import_at_offset(import, sample->at, import_check_depth(frames->count)));
    reader->frame_count += frames->count;
    if (reader->frame_count > FREE_FRAMES + MOST_FRAMES_A_BYTE * (uint64_t)message->input.size)
        return import_at_offset(import, sample->at,
                                error_new("inlined calls expand to more than %d frames for each "
                                          "byte, which is the limit; save it without them",
                                          MOST_FRAMES_A_BYTE));
    if (reader->dropped)
        pprof_prune(import->profile, reader->dropped, frames);
    if (!frames->count) {
        TRY(vector_resize(frames, 1));
        TRY(profile_add_marker(import->profile, NOT_SEEN_NAME, frames->items));
    }
    return import_at_offset(import, sample->at, import_add_stack(import, frames, stack));
}

static Error *add_sample(Reader *reader)
{
    const PprofMessage *message = &reader->message;
    const PprofSample *source = &reader->sample;
    if (source->values.count != message->types.count)
        return pprof_fault(message, source->at, "a sample has %zu value%s for %zu type%s",
                           source->values.count, units_plural(source->values.count),
                           message->types.count, units_plural(message->types.count));
    Sample sample;
    TRY(find_stack(reader, &sample.stack));
    TRY(find_thread(reader, &sample.thread));
    bool is_negative = false;
    for (size_t i = 0; i < source->values.count; i++) {
        int64_t value;
        if (__builtin_mul_overflow((int64_t)source->values.items[i], reader->columns[i].scale,
                                   &value))
            return pprof_fault(message, source->at, "a value is too large for its unit");
        int64_t *size = &reader->sizes[i];
        if (value < 0 ? __builtin_sub_overflow(*size, value, size)
                      : __builtin_add_overflow(*size, value, size))
            return pprof_fault(message, source->at, "the values add up to more than 2^63");
        is_negative |= value < 0;
        if (value)
            TRY(profile_add_value(message->import->profile, sample, reader->columns[i].metric,
                                  value));
    }
    reader->negative_count += is_negative;
    return NULL;
}

static Error *add_samples(Reader *reader)
{
    PprofMessage *message = &reader->message;
    TRY(ALLOCATE(&reader->roles, message->strings.count));
    Cursor cursor = cursor_over(message->input);
    for (size_t count = 0;; count++) {
        if (count % PROGRESS_STEP == 0)
            import_show_progress(message->import, cursor.offset, message->input.size);
        TRY(pprof_next_sample(message, &cursor, &reader->sample));
        if (reader->sample.at == SIZE_MAX)
            return NULL;
        TRY(add_sample(reader));
    }
}

static Error *add_notes(Reader *reader)
{
    PprofMessage *message = &reader->message;
    Profile *profile = message->import->profile;
    for (size_t i = 0; i < SMALLER(message->comments.count, MOST_COMMENTS); i++) {
        StringId text;
        TRY(pprof_string(message, message->comments.items[i], &text));
        if (text)
            TRY(profile_add_note(profile, "the file says: %s", profile_text(profile, text)));
    }
    if (reader->negative_count)
        TRY(profile_add_note(profile, "some values are negative, as in the difference of two "
                                      "profiles; a flame graph cannot show them, and shares are of "
                                      "the net sum; 'dprof diff' on the two shows gains and losses "
                                      "apart"));
    if (reader->other_label_count)
        TRY(profile_add_note(profile,
                             "samples are summed over their labels (%s%s); 'go tool pprof "
                             "-tagfocus' selects by those",
                             buffer_text(&reader->other_labels),
                             reader->other_label_count > MOST_LABELS_NAMED ? " and more" : ""));
    return NULL;
}

static Error *read_pprof(Import *import, Bytes input)
{
    SCOPED(reader_free) Reader reader = {{import, input}};
    PprofMessage *message = &reader.message;
    TRY(pprof_message_read(message));
    Recording *recording = &import->profile->recording;
    recording->start_unix_ns = message->time <= INT64_MAX ? message->time : 0;
    recording->duration_ns = message->duration <= INT64_MAX ? message->duration : 0;
    if (recording->start_unix_ns)
        import->written_ns = recording->start_unix_ns + recording->duration_ns;
    TRY(pprof_add_metrics(message, reader.columns));
    TRY(pprof_frames_make(&reader.made, message));
    TRY(pprof_find_dropped(message, &reader.dropped));
    TRY(add_samples(&reader));
    TRY(pprof_describe_sampling(message));
    if (reader.negative_count) { // then the sum is no count of samples
        recording->samples = 0;
        VECTOR_EACH (metric, &import->profile->metrics)
            metric->sample_count = 0;
    }
    return add_notes(&reader);
}

const Importer PPROF_IMPORTER = {"pprof", pprof_message_begins, read_pprof};
