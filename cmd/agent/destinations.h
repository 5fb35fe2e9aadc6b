// Where profiles are uploaded and under which tags, for `agent` and `upload`.
#pragma once

#include "base/strings.h"
#include "cmd/options.h"

// Zeroed is the default. destinations_init takes what is left unset from the variables.
typedef struct {
    const char *service, *environment, *version, *runtime_id;
    TextList tags; // each a list of its own
    const char *url, *host, *port, *site, *agentless;
    char *api_key;
    const char *pyroscope, *tenant, *user;
    const char *spool;
    uint64_t spool_size, timeout;
} DestinationOptions;

// For a DestinationOptions: -S -E -V -T --runtime-id; -U -H -P --agentless --api-key --site
// --pyroscope* --upload-timeout; and, for the agent only, --spool and --spool-size.
extern const Option tag_options[], destination_options[], spool_options[];
void destination_options_free(DestinationOptions *options);

typedef struct {
    const char *key, *value;
} Tag;

typedef struct {
    const char *service;
    VECTOR(Tag) list; // no two have one key and one value
} Tags;

typedef enum { TO_DATADOG_AGENT, TO_DATADOG_INTAKE, TO_PYROSCOPE } DestinationKind;

typedef struct {
    DestinationKind kind;
    const char *name;          // for messages, such as "Pyroscope at http://localhost:4040"
    const char *url, *socket;  // `socket` may be NULL
    const char *tenant, *user; // may be NULL
    const char *secret;        // a key, a token or the user's password; may be NULL
    const char *credential;    // the secret as its header has it
} Destination;

enum { MOST_DESTINATIONS = 2 };

// Zeroed has none.
typedef struct {
    Destination items[MOST_DESTINATIONS];
    size_t count;
    Tags tags;
    uint64_t timeout;
    Strings texts;
} Destinations;

// Reads the variables, checks everything and logs the tags that it skips; it sends nothing. With
// `needs_one`, where nothing names a destination it is the Datadog agent at localhost:8126.
MUST_CHECK Error *destinations_init(Destinations *destinations, const DestinationOptions *options,
                                    bool needs_one);
void destinations_free(Destinations *destinations);

// Appends lines of "name: value", with no secret in them.
void destinations_describe(const Destinations *destinations, Buffer *text);

// The variables that the service must not inherit, up to a NULL. destinations_init reads them.
extern const char *const SECRET_VARIABLES[];
