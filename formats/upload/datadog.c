#include "formats/upload/datadog.h"

#include <inttypes.h>
#include <time.h>

#include "base/compression.h"
#include "base/json.h"
#include "base/sha256.h"
#include "formats/pprof/writer.h"
#include "net/client.h"

static const struct {
    const char *amount, *count;
} TYPES[KIND_COUNT] = {
    [KIND_CPU] = {"cpu-time", "cpu-samples"},
    [KIND_WALL] = {"wall-time"},
    [KIND_ALLOCATIONS] = {"alloc-space", "alloc-samples"},
    [KIND_LIVE_HEAP] = {"inuse-space", "inuse-objects"},
};

static Error *set_number(Tags *tags, const char *key, uint64_t value)
{
    ShortText number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    return tags_set(tags, key, number.text);
}

static Error *describe_recording(const Encoding *encoding, Tags *tags)
{
    const Profile *profile = encoding->upload->profile;
    const char *machine = profile_text(profile, profile->recording.architecture);
    const char *host = profile_text(profile, profile->recording.host);
    TRY(tags_set(tags, "language", "native"));
    TRY(tags_set(tags, "profiler_version", DPROF_VERSION));
    TRY(tags_set(tags, "runtime-id", encoding->identity->runtime_id));
    TRY(set_number(tags, "profile_seq", encoding->upload->sequence));
    if (!profile->recording.format)
        TRY(tags_set(tags, "include_kernel", profile->recording.kernel_sampled ? "true" : "false"));
    if (strcmp(machine, "x86_64") == 0 || strcmp(machine, "aarch64") == 0) {
        TRY(tags_set(tags, "cpu_arch", *machine == 'x' ? "amd64" : "arm64"));
        TRY(tags_set(tags, "runtime_platform",
                     *machine == 'x' ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu"));
    }
    const Surroundings *around = &encoding->upload->surroundings;
    if (around->cpu_count) {
        TRY(set_number(tags, "number_of_cpu_cores", around->cpu_count));
        // ddprof's spelling.
        TRY(set_number(tags, "number_hw_concurent_threads", around->cpu_count));
    }
    if (around->container_id) // the label that Datadog is to offer as a filter
        TRY(tags_set(tags, "ddprof.custom_ctx", "container_id"));
    // The agent adds the host's own name, which a container does not know.
    if (encoding->to == TO_DATADOG_INTAKE && !tags_find(&encoding->identity->tags, "host") &&
        tag_is_valid("host", host))
        TRY(tags_set(tags, "host", host));
    return NULL;
}

static Error *put_tags(const Encoding *encoding, Buffer *event)
{
    SCOPED(tags_free) Tags own = {0};
    TRY(describe_recording(encoding, &own));
    SCOPED(buffer_free) Buffer list = {0};
    VECTOR_EACH (tag, &own.list)
        buffer_put_format(&list, "%s%s:%s", buffer_size(&list) ? "," : "", tag->key, tag->value);
    VECTOR_EACH (tag, &encoding->identity->tags.list)
        if (!tags_find(&own, tag->key))
            buffer_put_format(&list, ",%s:%s", tag->key, tag->value);
    json_put_text(event, "tags_profiler", buffer_text(&list));
    return buffer_check(&list);
}

static void put_time(Buffer *event, const char *key, uint64_t unix_ns)
{
    struct tm parts;
    char text[64];
    size_t size = strftime(text, sizeof text, "%FT%T",
                           gmtime_r(&(time_t){(time_t)(unix_ns / NS_PER_SECOND)}, &parts));
    snprintf(text + size, sizeof text - size, ".%09" PRIu64 "Z", unix_ns % NS_PER_SECOND);
    json_put_text(event, key, text);
}

static Error *put_event(const Encoding *encoding, Buffer *event)
{
    buffer_put_text(event, "{");
    json_put_literal(event, "attachments", "[\"profile.pprof\"]");
    TRY(put_tags(encoding, event));
    put_time(event, "start", encoding->upload->start_unix_ns);
    put_time(event, "end", encoding->upload->end_unix_ns);
    json_put_text(event, "family", "native");
    json_put_text(event, "version", "4");
    json_put_literal(event, "endpoint_counts", "null");
    json_put_literal(event, "process_tags", "null");
    json_put_literal(event, "internal", "{}");
    json_put_literal(event, "info", "{}");
    buffer_put_text(event, "}");
    return NULL;
}

static Error *put_form(const Encoding *encoding, Bytes profile, Parcel *parcel)
{
    // No profile holds its own hash.
    Sha256 digest = sha256(profile);
    uint64_t words[2];
    memcpy(words, digest.bytes, sizeof words);
    char type[80];
    snprintf(type, sizeof type, "multipart/form-data; boundary=%016" PRIx64 "%016" PRIx64, words[0],
             words[1]);
    parcel_add_header(parcel, "Content-Type", type);
    const char *boundary = strchr(type, '=') + 1;
    static const char part[] =
        "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n%s\r\n";
    Buffer *body = &parcel->body;
    buffer_put_format(body, part, boundary, "event", "event.json",
                      "Content-Type: application/json\r\n");
    TRY(put_event(encoding, body));
    buffer_put_text(body, "\r\n");
    buffer_put_format(body, part, boundary, "profile.pprof", "profile.pprof", "");
    buffer_put(body, profile.data, profile.size);
    buffer_put_format(body, "\r\n--%s--\r\n", boundary);
    return NULL;
}

// From these, the agent adds the tags of the container and the pod.
static void add_origin(const Surroundings *around, Parcel *parcel)
{
    char entity[80] = "";
    if (around->container_id) {
        parcel_add_header(parcel, "Datadog-Container-ID", around->container_id);
        snprintf(entity, sizeof entity, "ci-%s", around->container_id);
    } else if (around->cgroup_inode) {
        snprintf(entity, sizeof entity, "in-%" PRIu64, around->cgroup_inode);
    }
    if (*entity)
        parcel_add_header(parcel, "Datadog-Entity-ID", entity);
    const char *external = around->external_env;
    if (external && *external && http_is_word(external))
        parcel_add_header(parcel, "Datadog-External-Env", external);
}

Error *datadog_put_profile(const Encoding *encoding, Buffer *packed)
{
    const Upload *upload = encoding->upload;
    PprofLayout layout = {.start_unix_ns = upload->start_unix_ns,
                          .duration_ns = upload->end_unix_ns - upload->start_unix_ns,
                          .tasks = PPROF_TASKS_AS_DATADOG,
                          .container_id = upload->surroundings.container_id};
    for (ProfileKind kind = 0; kind < KIND_COUNT; kind++) {
        pprof_layout_add(&layout, TYPES[kind].amount, encoding->kinds[kind].amount);
        pprof_layout_add(&layout, TYPES[kind].count, encoding->kinds[kind].count);
    }
    if (!layout.value_count)
        return NULL;
    SCOPED(slice_free) Slice slice = {0};
    TRY(slice_build(&slice, upload->profile, encoding->filter,
                    (uint32_t)(layout.values[0].metric - upload->profile->metrics.items)));
    SCOPED(buffer_free) Buffer plain = {0};
    TRY(pprof_encode(&slice, &layout, &plain));
    SCOPED(zstd_encoder_free) ZstdEncoder encoder = {.is_hasty = true};
    Bytes frame;
    TRY(zstd_encode(&encoder, buffer_bytes(&plain), &frame));
    buffer_put(packed, frame.data, frame.size);
    return buffer_check(packed);
}

Error *datadog_encode(const Encoding *encoding, Parcels *parcels)
{
    SCOPED(buffer_free) Buffer packed = {0};
    TRY(datadog_put_profile(encoding, &packed));
    if (!buffer_size(&packed))
        return NULL;
    TRY(vector_push(parcels, (Parcel){0}));
    Parcel *parcel = vector_last(parcels);
    parcel_add_header(parcel, "DD-EVP-ORIGIN", "dprof");
    parcel_add_header(parcel, "DD-EVP-ORIGIN-VERSION", DPROF_VERSION);
    add_origin(&encoding->upload->surroundings, parcel);
    return put_form(encoding, buffer_bytes(&packed), parcel);
}
