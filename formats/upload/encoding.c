#include "formats/upload/encoding.h"

#include "formats/upload/datadog.h"
#include "formats/upload/pyroscope.h"

// dprof's names, and those that a file from Datadog's profilers has.
static const struct {
    const char *name;
    Unit unit;
    ProfileKind kind;
} KNOWN[] = {
    {"cpu", UNIT_NANOSECONDS, KIND_CPU},
    {"cpu-time", UNIT_NANOSECONDS, KIND_CPU},
    {"cpu-samples", UNIT_COUNT, KIND_CPU},
    {WALL_METRIC, UNIT_NANOSECONDS, KIND_WALL},
    {"wall-time", UNIT_NANOSECONDS, KIND_WALL},
    {"alloc-bytes", UNIT_BYTES, KIND_ALLOCATIONS},
    {"alloc-space", UNIT_BYTES, KIND_ALLOCATIONS},
    {"alloc-count", UNIT_COUNT, KIND_ALLOCATIONS},
    {"alloc-samples", UNIT_COUNT, KIND_ALLOCATIONS},
    {"live-bytes", UNIT_BYTES, KIND_LIVE_HEAP},
    {"inuse-space", UNIT_BYTES, KIND_LIVE_HEAP},
    {"live-count", UNIT_COUNT, KIND_LIVE_HEAP},
    {"inuse-objects", UNIT_COUNT, KIND_LIVE_HEAP},
};

static ProfileKind kind_by_name(const Profile *profile, const Metric *metric)
{
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (KNOWN[i].unit == metric->unit &&
            strcmp(KNOWN[i].name, profile_text(profile, metric->name)) == 0)
            return KNOWN[i].kind;
    return KIND_COUNT;
}

ProfileKind metric_kind(const Profile *profile, const Metric *metric)
{
    bool counts_cpu = metric->unit == UNIT_COUNT &&
                      strcmp(profile_text(profile, metric->name), SAMPLES_METRIC) == 0 &&
                      kind_by_name(profile, profile->metrics.items) == KIND_CPU;
    return counts_cpu ? KIND_CPU : kind_by_name(profile, metric);
}

void parcel_free(Parcel *parcel)
{
    buffer_free(&parcel->query);
    buffer_free(&parcel->headers);
    buffer_free(&parcel->body);
}

void parcels_free(Parcels *parcels)
{
    VECTOR_EACH (parcel, parcels)
        parcel_free(parcel);
    vector_free(parcels);
}

void parcel_add_header(Parcel *parcel, const char *name, const char *value)
{
    buffer_put_format(&parcel->headers, "%s: %s", name, value);
    buffer_put(&parcel->headers, "", 1);
}

static Error *find_kinds(const Upload *upload, KindMetrics kinds[KIND_COUNT])
{
    const bool is_unwanted[] = {[KIND_CPU] = upload->without_cpu,
                                [KIND_WALL] = upload->without_wall,
                                [KIND_ALLOCATIONS] = upload->without_allocations,
                                [KIND_LIVE_HEAP] = upload->without_live_heap,
                                [KIND_COUNT] = true};
    VECTOR_EACH (metric, &upload->profile->metrics) {
        ProfileKind kind = metric_kind(upload->profile, metric);
        if (is_unwanted[kind])
            continue;
        VECTOR_EACH (value, &metric->values)
            if (*value < 0)
                return error_new("the %s has negative values, as in the difference of two "
                                 "profiles, which would be left out; send a plain profile",
                                 profile_text(upload->profile, metric->name));
        *(metric->unit == UNIT_COUNT ? &kinds[kind].count : &kinds[kind].amount) = metric;
    }
    return NULL;
}

static Error *prepare(Encoding *encoding, const Upload *upload, Upload *ordered)
{
    static const Filter everything;
    *ordered = *upload; // the clock may have been set back
    ordered->start_unix_ns = SMALLER(upload->start_unix_ns, upload->end_unix_ns);
    encoding->upload = ordered;
    encoding->filter = upload->filter ? upload->filter : &everything;
    return find_kinds(upload, encoding->kinds);
}

Error *encode_datadog_profile(const Upload *upload, Buffer *packed)
{
    Upload ordered;
    Encoding encoding = {0};
    TRY(prepare(&encoding, upload, &ordered));
    return datadog_put_profile(&encoding, packed);
}

Error *encode_upload(const Identity *identity, DestinationKind to, const Upload *upload,
                     Parcels *parcels, Notes *warnings)
{
    Upload ordered;
    Encoding encoding = {identity, to, .warnings = warnings};
    TRY(prepare(&encoding, upload, &ordered));
    TRY((to == TO_PYROSCOPE ? pyroscope_encode : datadog_encode)(&encoding, parcels));
    VECTOR_EACH (parcel, parcels) {
        TRY(buffer_check(&parcel->query));
        TRY(buffer_check(&parcel->headers));
        TRY(buffer_check(&parcel->body));
    }
    return NULL;
}
