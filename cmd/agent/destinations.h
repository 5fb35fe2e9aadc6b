// Where profiles are uploaded and under which tags, for `agent` and `upload`.
#pragma once

#include "base/buffer.h"
#include "cmd/options.h"
#include "formats/upload/encoding.h"

// Zeroed is the default.
typedef struct {
    const char *service, *environment, *version, *runtime_id;
    TextList tags; // each a list of its own
    const char *url, *host, *site, *api_key;
    uint64_t port;
    bool is_agentless;
    const char *pyroscope, *tenant, *user, *password, *token;
    const char *spool;
    uint64_t spool_size, timeout;
} DestinationOptions;

// For a DestinationOptions. The last is only the agent's.
extern const Option tag_options[], destination_options[], spool_options[];

// A URL beats a host, but not one from a stronger source, as a flag is to a variable.
void destination_options_rank(DestinationOptions *options, const ParsedLine *line);
void destination_options_free(DestinationOptions *options);

typedef struct {
    DestinationKind kind;
    const char *name;          // for messages, such as "Pyroscope at http://localhost:4040"
    const char *url, *socket;  // `socket` may be NULL
    const char *tenant, *user; // may be NULL
    const char *credential;    // for its header: a key, a token, or the user and password; or NULL
} Destination;

enum { MOST_DESTINATIONS = 2 };

// Zeroed has none.
typedef struct {
    Destination items[MOST_DESTINATIONS];
    size_t count;
    Identity identity;
    uint64_t timeout;
    Strings texts;
} Destinations;

// Checks everything and logs the tags that it skips; it sends nothing. With `needs_one`, where
// nothing names a destination it is the Datadog agent at localhost:8126.
MUST_CHECK Error *destinations_init(Destinations *destinations, const DestinationOptions *options,
                                    bool needs_one);
void destinations_free(Destinations *destinations);

// Logs whatever is lost.
MUST_CHECK Error *destinations_encode(const Destinations *all, const Destination *to,
                                      const Upload *upload, Parcels *parcels);

// Appends lines of "name: value", with no secret in them.
void destinations_describe(const Destinations *destinations, Buffer *text);
