#include "formats/upload/pyroscope.h"

#include <inttypes.h>

#include "formats/pprof/fit.h"
#include "formats/pprof/gzip.h"
#include "net/url.h"

// The server's defaults. A profile may have 4 MiB, but one above the rate limit's burst of 2 MB
// would get 429 for ever. Splitting it instead would leave several profiles of one series and time.
static const PprofLimits LIMITS = {.samples = 16000, .bytes = 1900000};

// Of 30, the rest being the server's own.
enum { MOST_LABELS = 20 };

static void replace_characters(char *text, const char *unwanted)
{
    while ((text = strpbrk(text, unwanted)))
        *text = '_';
}

static Error *add_label(Tags *labels, Tag tag, Notes *warnings)
{
    AUTO_FREE char *key = NULL;
    TRY(memory_format(&key, "%s", tag.key));
    replace_characters(key, "./-");
    const char *known = tags_find(labels, key);
    if (strcmp(key, "service_name") == 0 || strcmp(key, "pyroscope_spy") == 0)
        return notes_add(warnings,
                         "Pyroscope does not get the tag %s, as it sets that label; rename it",
                         tag.key);
    if (known && strcmp(known, tag.value) != 0)
        return notes_add(
            warnings, "Pyroscope does not get the tag %s:%s, as a label has one value; rename it",
            tag.key, tag.value);
    if (!known && labels->list.count == MOST_LABELS)
        return notes_add(warnings,
                         "Pyroscope does not get the tag %s, as it takes only %d; use fewer",
                         tag.key, MOST_LABELS);
    return tags_set(labels, key, tag.value);
}

// Last first, so that later tags win, and with them the environment and the version.
static Error *make_labels(const Tags *tags, Tags *labels, Notes *warnings)
{
    for (size_t i = tags->list.count; i--;)
        if (strcmp(tags->list.items[i].key, "service") != 0)
            TRY(add_label(labels, tags->list.items[i], warnings));
    return NULL;
}

Error *pyroscope_check_tags(const Tags *tags, Notes *warnings)
{
    SCOPED(tags_free) Tags labels = {0};
    return make_labels(tags, &labels, warnings);
}

static Error *put_query(const Encoding *encoding, Buffer *query)
{
    const Upload *upload = encoding->upload;
    SCOPED(tags_free) Tags labels = {0};
    SCOPED(notes_free) Notes known = {0}; // from pyroscope_check_tags
    TRY(make_labels(&encoding->identity->tags, &labels, &known));
    const char *host = profile_text(upload->profile, upload->profile->recording.host);
    if (!tags_find(&labels, "host") && tag_is_valid("host", host))
        TRY(add_label(&labels, (Tag){"host", host}, &known));

    AUTO_FREE char *application = NULL;
    TRY(memory_format(&application, "%s", tags_find(&encoding->identity->tags, "service")));
    replace_characters(application, ":");
    SCOPED(buffer_free) Buffer name = {0};
    buffer_put_format(&name, "%s{", application);
    VECTOR_EACH (label, &labels.list)
        buffer_put_format(&name, "%s%s=%s", label == labels.list.items ? "" : ",", label->key,
                          label->value);
    buffer_put_text(&name, "}");
    buffer_put_text(query, "?name=");
    url_put_encoded(query, buffer_text(&name));
    buffer_put_format(query, "&from=%" PRIu64 "&until=%" PRIu64 "&format=pprof&spyName=dprof",
                      upload->start_unix_ns / NS_PER_SECOND,
                      (upload->end_unix_ns + NS_PER_SECOND - 1) / NS_PER_SECOND);
    return buffer_check(&name);
}

static Error *warn_of_loss(const char *what, PprofLoss loss, Notes *warnings)
{
    if (loss.folded_percent > 0)
        return notes_add(
            warnings,
            "to fit Pyroscope's limits, the %s profile has no lines, and %.3g%% of it ends "
            "in " FOLDED_NAME "; a shorter stretch of time keeps more",
            what, loss.folded_percent);
    if (!loss.lost_lines)
        return NULL;
    return notes_add(warnings,
                     "to fit Pyroscope's limits, the %s profile has no lines; a shorter stretch of "
                     "time keeps them",
                     what);
}

// As in Go's profiles, the last value is the main one.
static Error *add_parcel(const Encoding *encoding, const char *what, PprofLayout *layout,
                         Parcels *parcels)
{
    if (!layout->value_count)
        return NULL;
    const Upload *upload = encoding->upload;
    layout->start_unix_ns = upload->start_unix_ns;
    layout->duration_ns = upload->end_unix_ns - upload->start_unix_ns;
    const Metric *main = layout->values[layout->value_count - 1].metric;
    SCOPED(slice_free) Slice slice = {0};
    TRY(slice_build(&slice, upload->profile, encoding->filter,
                    (uint32_t)(main - upload->profile->metrics.items)));
    SCOPED(buffer_free) Buffer plain = {0};
    PprofLoss loss;
    TRY(pprof_encode_within(upload->profile, &slice, layout, LIMITS, &plain, &loss));
    TRY(warn_of_loss(what, loss, encoding->warnings));
    TRY(vector_push(parcels, (Parcel){0}));
    Parcel *parcel = vector_last(parcels);
    parcel_add_header(parcel, "Content-Type", "application/octet-stream");
    TRY(put_query(encoding, &parcel->query));
    return gzip_encode(buffer_bytes(&plain), &parcel->body);
}

Error *pyroscope_encode(const Encoding *encoding, Parcels *parcels)
{
    const KindMetrics *kinds = encoding->kinds;
    PprofLayout cpu = {0}, wall = {0}, heap = {0};
    // Alone, "samples" would not tell the server what they are of.
    pprof_layout_add(&cpu, "samples", kinds[KIND_CPU].amount ? kinds[KIND_CPU].count : NULL);
    pprof_layout_add(&cpu, "cpu", kinds[KIND_CPU].amount);
    pprof_layout_add(&wall, "wall", kinds[KIND_WALL].amount);
    pprof_layout_add(&heap, "alloc_objects", kinds[KIND_ALLOCATIONS].count);
    pprof_layout_add(&heap, "alloc_space", kinds[KIND_ALLOCATIONS].amount);
    pprof_layout_add(&heap, "inuse_objects", kinds[KIND_LIVE_HEAP].count);
    pprof_layout_add(&heap, "inuse_space", kinds[KIND_LIVE_HEAP].amount);
    TRY(add_parcel(encoding, "CPU", &cpu, parcels));
    TRY(add_parcel(encoding, "wall-time", &wall, parcels));
    return add_parcel(encoding, "heap", &heap, parcels);
}
