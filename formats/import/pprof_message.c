#include "formats/import/pprof_message.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "formats/pprof/proto.h"

enum { MOST_LABELS = 1 << 16 };

typedef struct {
    uint64_t number;
    unsigned wire;
    uint64_t value;
    Cursor content; // if it is sized; its offsets are still those of the whole input
    size_t at;
} Field;

void pprof_message_free(PprofMessage *message)
{
    vector_free(&message->types);
    table_free(&message->mappings);
    table_free(&message->functions);
    table_free(&message->locations);
    vector_free(&message->lines);
    vector_free(&message->strings);
    free(TAKE(message->string_ids));
    vector_free(&message->comments);
}

void pprof_sample_free(PprofSample *sample)
{
    vector_free(&sample->locations);
    vector_free(&sample->values);
    vector_free(&sample->labels);
}

Error *pprof_fault(const PprofMessage *message, size_t at, const char *format, ...)
{
    char cause[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return import_at_offset(message->import, at,
                            error_new("%s; get a whole copy of the pprof profile", cause));
}

// Returns what is wrong with it, or NULL.
INLINED const char *take_field(Cursor *cursor, Field *field)
{
    field->at = cursor->offset;
    uint64_t tag = cursor_varint(cursor);
    field->number = tag >> WIRE_TYPE_BITS;
    field->wire = tag & ((1 << WIRE_TYPE_BITS) - 1);
    field->value = 0;
    field->content = (Cursor){0};
    if (field->wire == WIRE_VARINT) {
        field->value = cursor_varint(cursor);
    } else if (field->wire == WIRE_SIZED) {
        size_t size = cursor_sized(cursor).size;
        field->content = (Cursor){{cursor->bytes.data, cursor->offset}, cursor->offset - size};
    } else if (field->wire == WIRE_64_BITS || field->wire == WIRE_32_BITS) {
        cursor_bytes(cursor, field->wire == WIRE_64_BITS ? sizeof(uint64_t) : sizeof(uint32_t));
    } else {
        return "a field has an unknown wire type";
    }
    return cursor->failed   ? "a field is cut short"
           : !field->number ? "a field has the number 0"
                            : NULL;
}

INLINED Error *next_field(const PprofMessage *message, Cursor *cursor, Field *field)
{
    const char *fault = take_field(cursor, field);
    return fault ? pprof_fault(message, field->at, "%s", fault) : NULL;
}

static Error *expect(const PprofMessage *message, const Field *field, unsigned wire)
{
    return field->wire == wire
               ? NULL
               : pprof_fault(message, field->at, "field %" PRIu64 " has the wrong wire type",
                             field->number);
}

static bool is_profile_field(const Field *field)
{
    bool is_sized = field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE;
    return field->number <= PROFILE_DOC_URL &&
           (field->wire == (is_sized ? WIRE_SIZED : WIRE_VARINT) ||
            (field->number == PROFILE_COMMENT && field->wire == WIRE_SIZED));
}

// There is no magic number, and a few lines of text may well parse; but they have no such bytes.
bool pprof_message_begins(Bytes input)
{
    enum { FIELDS_TRIED = 3, BYTES_TRIED = 256 };
    bool is_binary = false;
    for (size_t i = 0; i < SMALLER(input.size, BYTES_TRIED); i++)
        is_binary |= input.data[i] < '\t';
    Cursor cursor = cursor_over(input);
    for (int i = 0; i < FIELDS_TRIED && cursor_left(&cursor); i++) {
        Field field;
        bool is_whole = !take_field(&cursor, &field);
        if (!field.number || !is_profile_field(&field) || (!is_whole && !i))
            return false;
    }
    return is_binary;
}

// Strings may come last, so their indices are checked once, by the highest.
static void use_string(PprofMessage *message, uint64_t index, size_t at)
{
    if (index > message->highest_string) {
        message->highest_string = index;
        message->highest_string_at = at;
    }
}

static Error *check_strings(const PprofMessage *message)
{
    if (message->highest_string < message->strings.count)
        return NULL;
    return pprof_fault(message, message->highest_string_at,
                       "string %" PRIu64 " is used, but there are only %zu",
                       message->highest_string, message->strings.count);
}

// Reads a message whose first fields are all numbers, into values[field number - 1].
static Error *read_numbers(const PprofMessage *message, const Field *outer, uint64_t *values,
                           size_t count)
{
    TRY(expect(message, outer, WIRE_SIZED));
    memset(values, 0, count * sizeof *values);
    for (Cursor cursor = outer->content; cursor_left(&cursor);) {
        Field field;
        TRY(next_field(message, &cursor, &field));
        if (field.number > count)
            continue;
        TRY(expect(message, &field, WIRE_VARINT));
        values[field.number - 1] = field.value;
    }
    return NULL;
}

// One number, or a packed list of them.
static Error *read_repeated(const PprofMessage *message, const Field *field, PprofNumbers *numbers)
{
    // One over the limit is enough for the list to be refused.
    if (field->wire == WIRE_VARINT)
        return numbers->count > IMPORT_DEEPEST_STACK ? NULL : vector_push(numbers, field->value);
    TRY(expect(message, field, WIRE_SIZED));
    Cursor cursor = field->content;
    size_t most = SMALLER(numbers->count + cursor_left(&cursor), IMPORT_DEEPEST_STACK + 1);
    TRY(vector_reserve(numbers, most));
    while (cursor_left(&cursor) && numbers->count < most)
        numbers->items[numbers->count++] = cursor_varint(&cursor);
    return cursor.failed ? pprof_fault(message, field->at, "a number is cut short") : NULL;
}

static Error *read_type(PprofMessage *message, const Field *field, PprofType *type)
{
    uint64_t values[VALUE_TYPE_UNIT];
    TRY(read_numbers(message, field, values, COUNT_OF(values)));
    *type = (PprofType){values[VALUE_TYPE_NAME - 1], values[VALUE_TYPE_UNIT - 1]};
    use_string(message, LARGER(type->name, type->unit), field->at);
    return NULL;
}

static Error *check_id(const PprofMessage *message, const Field *field, const char *kind,
                       uint64_t id, bool is_taken)
{
    if (!id)
        return pprof_fault(message, field->at, "a %s has no id", kind);
    return is_taken ? pprof_fault(message, field->at, "a second %s has the id %" PRIu64, kind, id)
                    : NULL;
}

static Error *read_mapping(PprofMessage *message, const Field *field)
{
    uint64_t values[MAPPING_BUILD_ID];
    TRY(read_numbers(message, field, values, COUNT_OF(values)));
    PprofMapping mapping = {values[MAPPING_ID - 1],    values[MAPPING_START - 1],
                            values[MAPPING_LIMIT - 1], values[MAPPING_FILE_OFFSET - 1],
                            values[MAPPING_FILE - 1],  values[MAPPING_BUILD_ID - 1]};
    use_string(message, LARGER(mapping.file, mapping.build_id), field->at);
    size_t known = message->mappings.count;
    PprofMapping *item;
    TRY(table_put(&message->mappings, &mapping.id, &item));
    TRY(check_id(message, field, "mapping", mapping.id, message->mappings.count == known));
    *item = mapping;
    return NULL;
}

static Error *read_function(PprofMessage *message, const Field *field)
{
    uint64_t values[FUNCTION_START_LINE];
    TRY(read_numbers(message, field, values, COUNT_OF(values)));
    PprofFunction function = {values[FUNCTION_ID - 1], values[FUNCTION_NAME - 1],
                              values[FUNCTION_SYMBOL - 1], values[FUNCTION_FILE - 1],
                              values[FUNCTION_START_LINE - 1]};
    use_string(message, LARGER(LARGER(function.name, function.symbol), function.file), field->at);
    size_t known = message->functions.count;
    PprofFunction *item;
    TRY(table_put(&message->functions, &function.id, &item));
    TRY(check_id(message, field, "function", function.id, message->functions.count == known));
    *item = function;
    return NULL;
}

static Error *read_location(PprofMessage *message, const Field *outer)
{
    uint64_t values[LOCATION_ADDRESS] = {0};
    FrameSpan lines = {(uint32_t)message->lines.count};
    for (Cursor cursor = outer->content; cursor_left(&cursor);) {
        Field field;
        TRY(next_field(message, &cursor, &field));
        if (field.number <= COUNT_OF(values)) {
            TRY(expect(message, &field, WIRE_VARINT));
            values[field.number - 1] = field.value;
        } else if (field.number == LOCATION_LINE) {
            uint64_t line[LINE_NUMBER];
            TRY(read_numbers(message, &field, line, COUNT_OF(line)));
            TRY(vector_push(&message->lines,
                            (PprofLine){line[LINE_FUNCTION - 1], line[LINE_NUMBER - 1]}));
            TRY(import_at_offset(message->import, outer->at, import_check_depth(++lines.count)));
        }
    }
    PprofLocation location = {values[LOCATION_ID - 1], values[LOCATION_MAPPING - 1],
                              values[LOCATION_ADDRESS - 1], outer->at, lines};
    size_t known = message->locations.count;
    PprofLocation *item;
    TRY(table_put(&message->locations, &location.id, &item));
    TRY(check_id(message, outer, "location", location.id, message->locations.count == known));
    *item = location;
    return NULL;
}

static Error *read_sized_field(PprofMessage *message, const Field *field)
{
    Cursor content = field->content;
    switch (field->number) {
    case PROFILE_SAMPLE_TYPE:
        TRY(import_at_offset(message->import, field->at,
                             import_check_metrics(message->types.count + 1)));
        TRY(vector_push(&message->types, (PprofType){0}));
        return read_type(message, field, vector_last(&message->types));
    case PROFILE_MAPPING:
        return read_mapping(message, field);
    case PROFILE_LOCATION:
        return read_location(message, field);
    case PROFILE_FUNCTION:
        return read_function(message, field);
    case PROFILE_STRING:
        if (!message->strings.count && cursor_left(&content))
            return pprof_fault(message, field->at, "the first string is not empty");
        return vector_push(&message->strings, cursor_bytes(&content, cursor_left(&content)));
    case PROFILE_PERIOD_TYPE:
        return read_type(message, field, &message->period_type);
    default:
        return NULL;
    }
}

static Error *read_field(PprofMessage *message, const Field *field)
{
    if (field->number > PROFILE_DOC_URL)
        return NULL;
    if (!is_profile_field(field))
        return expect(message, field, field->wire == WIRE_SIZED ? WIRE_VARINT : WIRE_SIZED);
    if (field->number == PROFILE_COMMENT) {
        size_t known = message->comments.count;
        TRY(read_repeated(message, field, &message->comments));
        while (known < message->comments.count)
            use_string(message, message->comments.items[known++], field->at);
        return NULL;
    }
    if (field->wire == WIRE_SIZED)
        return read_sized_field(message, field);
    if (field->number == PROFILE_TIME && message->time)
        return import_at_offset(message->import, field->at,
                                error_new("a second profile follows the first; keep each in a file "
                                          "of its own, or merge them with 'go tool pprof -proto'"));
    const struct {
        uint64_t *value;
        bool is_string;
    } numbers[PROFILE_DOC_URL + 1] = {
        [PROFILE_DROP_FRAMES] = {&message->drop_frames, true},
        [PROFILE_KEEP_FRAMES] = {&message->keep_frames, true},
        [PROFILE_TIME] = {&message->time},
        [PROFILE_DURATION] = {&message->duration},
        [PROFILE_PERIOD] = {&message->period},
        [PROFILE_DEFAULT_SAMPLE_TYPE] = {&message->default_type, true},
    };
    if (numbers[field->number].value)
        *numbers[field->number].value = field->value;
    if (numbers[field->number].is_string)
        use_string(message, field->value, field->at);
    return NULL;
}

Error *pprof_message_read(PprofMessage *message)
{
    for (Cursor cursor = cursor_over(message->input); cursor_left(&cursor);) {
        Field field;
        TRY(next_field(message, &cursor, &field));
        TRY(read_field(message, &field));
        size_t entries = message->strings.count + message->lines.count;
        TRY(import_at_offset(message->import, field.at,
                             import_check_entries(message->import, entries)));
    }
    if (!message->strings.count || !message->types.count)
        return pprof_fault(message, message->input.size, "it ends without any %s",
                           message->types.count ? "strings" : "sample type");
    TRY(check_strings(message));
    return memory_allocate_ids(message->strings.count, &message->string_ids);
}

static Error *read_label(PprofMessage *message, const Field *field, PprofSample *sample)
{
    uint64_t values[LABEL_NUMBER];
    TRY(read_numbers(message, field, values, COUNT_OF(values)));
    PprofLabel label = {values[LABEL_KEY - 1], values[LABEL_TEXT - 1], values[LABEL_NUMBER - 1]};
    use_string(message, LARGER(label.key, label.text), field->at);
    TRY(check_strings(message));
    if (sample->labels.count == MOST_LABELS)
        return pprof_fault(message, sample->at, "a sample has more than %d labels", MOST_LABELS);
    return vector_push(&sample->labels, label);
}

Error *pprof_next_sample(PprofMessage *message, Cursor *cursor, PprofSample *sample)
{
    Field outer = {0}, field;
    while (outer.number != PROFILE_SAMPLE && cursor_left(cursor))
        TRY(next_field(message, cursor, &outer));
    sample->at = outer.number == PROFILE_SAMPLE ? outer.at : SIZE_MAX;
    sample->locations.count = sample->values.count = sample->labels.count = 0;
    while (sample->at != SIZE_MAX && cursor_left(&outer.content)) {
        TRY(next_field(message, &outer.content, &field));
        if (field.number == SAMPLE_LOCATIONS)
            TRY(read_repeated(message, &field, &sample->locations));
        else if (field.number == SAMPLE_VALUES)
            TRY(read_repeated(message, &field, &sample->values));
        else if (field.number == SAMPLE_LABEL)
            TRY(read_label(message, &field, sample));
    }
    return NULL;
}

Error *pprof_string(PprofMessage *message, uint64_t index, StringId *id)
{
    uint32_t *known = &message->string_ids[index];
    Bytes text = message->strings.items[index];
    if (*known == NO_ID)
        TRY(import_at_offset(message->import,
                             text.size ? (size_t)(text.data - message->input.data) : 0,
                             import_add_text(message->import, text, known)));
    *id = *known;
    return NULL;
}
