#include "base/units.h"
#include "cmd/agent/destinations.h"
#include "cmd/settings.h"

#define FIELD(member) offsetof(DestinationOptions, member)

static Error *parse_tags(const Option *option, const char *text, void *lists)
{
    return vector_push((TextList *)lists, text);
}

// Scripts pass -E "$STAGE" whether it is set or not.
static Error *parse_optional(const Option *option, const char *text, void *field)
{
    *(const char **)field = *text ? text : NULL;
    return NULL;
}

static Error *parse_spool_size(const Option *option, const char *text, void *field)
{
    uint64_t size;
    TRY(units_parse_size(text, &size));
    if (!size)
        return error_new("the size is zero; write one like 64M");
    *(uint64_t *)field = size;
    return NULL;
}

const Option tag_options[] = {
    {"service", 'S', "NAME", "the service's name (default: myservice)", parse_optional,
     FIELD(service), .variable = "DD_SERVICE"},
    {"environment", 'E', "NAME", "its environment, such as prod", parse_optional,
     FIELD(environment), .variable = "DD_ENV"},
    {"service-version", 'V', "TEXT", "its version", parse_optional, FIELD(version),
     .variable = "DD_VERSION"},
    {"tags", 'T', "KEY:VALUE,...", "more tags; may be repeated", parse_tags, FIELD(tags),
     .variable = "DD_TAGS"},
    {"runtime-id", 0, "ID", "what tells this run from others (default: a new UUID)", parse_optional,
     FIELD(runtime_id), .variable = "DD_PROFILING_RUNTIME_ID"},
    {0},
};

const Option destination_options[] = {
    {"url", 'U', "URL", "a Datadog agent: http[s]://HOST:PORT or unix:///PATH", option_text,
     FIELD(url), .variable = "DD_TRACE_AGENT_URL"},
    {"host", 'H', "HOST", "the Datadog agent's host (default: localhost)", option_text, FIELD(host),
     .variable = "DD_AGENT_HOST"},
    {"port", 'P', "PORT", "its port (default: 8126)", option_whole, FIELD(port), .lowest = 1,
     .highest = UINT16_MAX, .variable = "DD_TRACE_AGENT_PORT"},
    {"agentless", 0, "BOOL", "send to Datadog's intake, with an API key", option_boolean,
     FIELD(is_agentless), .variable = "DD_PROFILING_AGENTLESS"},
    {"site", 0, "SITE", "the intake's site (default: datadoghq.com)", option_text, FIELD(site),
     .variable = "DD_SITE"},
    {"api-key", 0, "KEY", "the intake's key; better set DD_API_KEY", parse_optional, FIELD(api_key),
     .variable = "DD_API_KEY", .is_secret = true},
    {"pyroscope", 0, "URL", "a Pyroscope server, such as http://localhost:4040", option_text,
     FIELD(pyroscope), .variable = "DPROF_PYROSCOPE_URL"},
    {"pyroscope-tenant", 0, "ID", "its tenant", parse_optional, FIELD(tenant),
     .variable = "DPROF_PYROSCOPE_TENANT"},
    {"pyroscope-user", 0, "NAME", "the user for basic authentication", parse_optional, FIELD(user),
     .variable = "DPROF_PYROSCOPE_USER"},
    {"pyroscope-password", 0, "TEXT", "better set DPROF_PYROSCOPE_PASSWORD", parse_optional,
     FIELD(password), .variable = "DPROF_PYROSCOPE_PASSWORD", .is_secret = true},
    {"pyroscope-token", 0, "TOKEN", "a bearer token; better set DPROF_PYROSCOPE_TOKEN",
     parse_optional, FIELD(token), .variable = "DPROF_PYROSCOPE_TOKEN", .is_secret = true},
    {"upload-timeout", 0, "TIME", "how long one request may take (default: 10s)", option_duration,
     FIELD(timeout), .variable = "DPROF_UPLOAD_TIMEOUT"},
    {0},
};

const Option spool_options[] = {
    {"spool", 0, "DIR", "where uploads wait (default: under ~/.local/state/dprof)", option_text,
     FIELD(spool), .variable = "DPROF_SPOOL"},
    {"spool-size", 0, "SIZE", "the most that may wait; the oldest go first (default: 64M)",
     parse_spool_size, FIELD(spool_size), .variable = "DPROF_SPOOL_SIZE"},
    {0},
};

void destination_options_rank(DestinationOptions *options, const ParsedLine *line)
{
    if (!options->is_agentless &&
        settings_find(line, "host")->origin > settings_find(line, "url")->origin)
        options->url = NULL;
}

void destination_options_free(DestinationOptions *options)
{
    vector_free(&options->tags);
}
