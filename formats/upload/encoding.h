// From a profile to the requests that a destination takes.
#pragma once

#include "base/buffer.h"
#include "formats/upload/tags.h"
#include "profile/filter.h"

typedef enum { TO_DATADOG_AGENT, TO_DATADOG_INTAKE, TO_PYROSCOPE } DestinationKind;

// Whose profiles they are.
typedef struct {
    Tags tags; // "service" is always among them
    const char *runtime_id;
} Identity;

// Where a profile was recorded, which only the agent knows. Zeroed is unknown.
typedef struct {
    uint64_t cpu_count;
    const char *container_id, *external_env; // may be NULL
    uint64_t cgroup_inode;
} Surroundings;

// What to upload of a profile, and as what.
typedef struct {
    Profile *profile;                    // read with lines
    uint64_t start_unix_ns, end_unix_ns; // by the wall clock
    uint64_t sequence;
    bool without_cpu, without_allocations, without_live_heap, without_wall;
    Surroundings surroundings;
    const Filter *filter; // may be NULL
} Upload;

// The services keep these four apart, and know no others.
typedef enum { KIND_CPU, KIND_WALL, KIND_ALLOCATIONS, KIND_LIVE_HEAP, KIND_COUNT } ProfileKind;

// Either may be NULL.
typedef struct {
    const Metric *amount, *count;
} KindMetrics;

// The kind that the metric is sent as, or KIND_COUNT.
ProfileKind metric_kind(const Profile *profile, const Metric *metric);

// A request less its destination's address and credentials, so that it may be stored.
typedef struct {
    Buffer query;   // with its '?', or empty
    Buffer headers; // each ends in a NUL
    Buffer body;
} Parcel;

typedef VECTOR(Parcel) Parcels;

void parcel_free(Parcel *parcel);
void parcels_free(Parcels *parcels);
void parcel_add_header(Parcel *parcel, const char *name, const char *value);

// Adds none for a profile without any of the four kinds. The warnings say what was lost.
MUST_CHECK Error *encode_upload(const Identity *identity, DestinationKind to, const Upload *upload,
                                Parcels *parcels, Notes *warnings);

// Only the compressed profile of Datadog's request; nothing where there would be no request.
MUST_CHECK Error *encode_datadog_profile(const Upload *upload, Buffer *packed);

// What the encoder for each service is given.
typedef struct {
    const Identity *identity;
    DestinationKind to;
    const Upload *upload;
    const Filter *filter;
    Notes *warnings;
    KindMetrics kinds[KIND_COUNT];
} Encoding;
