#include "cmd/agent/destinations.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/un.h>

#include "base/base64.h"
#include "base/units.h"
#include "cmd/agent/log.h"
#include "formats/upload/pyroscope.h"
#include "net/client.h"
#include "net/url.h"

enum { DATADOG_PORT = 8126, USUAL_TIMEOUT_S = 10 };

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

// Points *text at a string that lasts as long as the destinations.
#define KEEP(destinations, text, ...)                                                   \
    ({                                                                                  \
        StringId kept_ = 0;                                                             \
        Error *keep_ = strings_add_format(&(destinations)->texts, &kept_, __VA_ARGS__); \
        *(text) = strings_get(&(destinations)->texts, kept_);                           \
        keep_;                                                                          \
    })

static void log_and_free(Notes *warnings)
{
    VECTOR_EACH (warning, warnings)
        log_message(LEVEL_WARNING, "%s", *warning);
    notes_free(warnings);
}

static bool is_made_of(const char *text, const char *characters)
{
    return !text[strspn(text, characters)];
}

static Error *check_for_header(const char *text, const char *what)
{
    if (!text || http_is_word(text))
        return NULL;
    return error_new("the %s has a space, a line break or another special character; remove that",
                     what);
}

// The URL is not repeated, as a mistaken one may hold a secret.
static Error *check_url(const char *url)
{
    if (!url_is_http(url))
        return error_new("the scheme is unknown; use http://, https:// or unix://");
    if (strchr(url, '@'))
        return error_new("a password in a URL would be shown; use the variables that 'man "
                         "dprof-upload' lists");
    UrlParts parts = url_split(url);
    if (*parts.query || !http_is_word(url))
        return error_new("the URL has a query or a special character; give only the server's "
                         "address");
    const char *port = url_port(&parts);
    size_t size = (size_t)(port - parts.host);
    bool is_bracketed = size > 2 && *parts.host == '[' && port[-1] == ']';
    if (!size || (!is_bracketed && strspn(parts.host, NAME_CHARACTERS) != size))
        return error_new("the URL has no valid host; write one like http://localhost:4040");
    char *end = NULL;
    unsigned long number = port < parts.path ? strtoul(port + 1, &end, 10) : 0;
    if (end && (end != parts.path || port[1] == '+' || !number || number > UINT16_MAX))
        return error_new("the URL has no valid port; use a number from 1 to 65535");
    return NULL;
}

static Error *set_socket(Destinations *all, Destination *to, const char *path, const char *route)
{
    if (*path != '/' || strlen(path) >= sizeof(struct sockaddr_un){0}.sun_path)
        return error_new("a socket's path must be absolute and below 108 bytes; write one like "
                         "unix:///var/run/datadog/apm.socket");
    TRY(KEEP(all, &to->socket, "%s", path));
    TRY(KEEP(all, &to->name, "%s at %s", to->name, path));
    return KEEP(all, &to->url, "http://localhost%s", route);
}

// A URL without a port gets `port`, unless that is 0. One that has the route already keeps it.
static Error *set_address(Destinations *all, Destination *to, const char *address, uint64_t port,
                          const char *route)
{
    if (*address == '/')
        return set_socket(all, to, address, route);
    if (strncasecmp(address, "unix://", strlen("unix://")) == 0)
        return set_socket(all, to, address + strlen("unix://"), route);
    AUTO_FREE char *url = NULL;
    TRY(memory_format(&url, "%s%s", strstr(address, "://") ? "" : "http://", address));
    TRY(check_url(url));
    UrlParts parts = url_split(url);
    size_t size = strlen(parts.path), route_size = strlen(route);
    while (size && parts.path[size - 1] == '/')
        size--;
    if (size >= route_size && memcmp(parts.path + size - route_size, route, route_size) == 0)
        size -= route_size;
    SCOPED(buffer_free) Buffer base = {0};
    buffer_put(&base, url, (size_t)(parts.path - url));
    if (port && url_port(&parts) == parts.path)
        buffer_put_format(&base, ":%" PRIu64, port);
    buffer_put(&base, parts.path, size);
    TRY(KEEP(all, &to->name, "%s at %s", to->name, buffer_text(&base)));
    TRY(KEEP(all, &to->url, "%s%s", buffer_text(&base), route));
    return buffer_check(&base);
}

static Error *add_datadog_agent(Destinations *all, const DestinationOptions *options)
{
    Destination *to = &all->items[all->count++];
    *to = (Destination){TO_DATADOG_AGENT, "the Datadog agent"};
    const char *address = options->url ? options->url : options->host ? options->host : "localhost";
    // Kubernetes gives a node's IPv6 address without brackets.
    if (!options->url && strchr(address, ':') != strrchr(address, ':') && !strpbrk(address, "[/"))
        TRY(KEEP(all, &address, "[%s]", address));
    return error_wrap(set_address(all, to, address, options->port ? options->port : DATADOG_PORT,
                                  "/profiling/v1/input"),
                      options->url ? "--url" : "--host");
}

static Error *add_datadog_intake(Destinations *all, const DestinationOptions *options)
{
    if (!options->api_key)
        return error_new("--agentless needs an API key; set DD_API_KEY");
    TRY(check_for_header(options->api_key, "API key"));
    Destination *to = &all->items[all->count++];
    *to = (Destination){TO_DATADOG_INTAKE, "Datadog's intake"};
    TRY(KEEP(all, &to->credential, "%s", options->api_key));
    const char *address = options->url;
    if (!address || is_made_of(address, NAME_CHARACTERS)) {
        const char *site = address ? address : options->site ? options->site : "datadoghq.com";
        if (!is_made_of(site, NAME_CHARACTERS))
            return error_new("--site: '%s' is not a domain; write one like datadoghq.eu", site);
        TRY(KEEP(all, &address, "https://intake.profile.%s", site));
    }
    TRY(error_wrap(set_address(all, to, address, 0, "/api/v2/profile"), "--url"));
    if (strncasecmp(to->url, "https:", strlen("https:")) != 0 && !url_is_loopback(to->url))
        return error_new("the API key would cross the network in the clear; use an https:// URL, "
                         "or leave out --url and DD_TRACE_AGENT_URL");
    return NULL;
}

static Error *set_authorization(Destinations *all, Destination *to,
                                const DestinationOptions *options)
{
    if (options->token && (options->user || options->password))
        return error_new("Pyroscope takes a token or a user, and not both; leave one out");
    if (options->token) {
        TRY(check_for_header(options->token, "token for Pyroscope"));
        return KEEP(all, &to->credential, "%s", options->token);
    }
    if (!options->user != !options->password)
        return error_new("basic authentication needs a user and a password; set both "
                         "--pyroscope-user and DPROF_PYROSCOPE_PASSWORD");
    if (!options->user)
        return NULL;
    if (strchr(options->user, ':'))
        return error_new("--pyroscope-user: a name cannot hold ':'; put the password in "
                         "DPROF_PYROSCOPE_PASSWORD");
    SCOPED(buffer_free) Buffer pair = {0};
    SCOPED(buffer_free) Buffer encoded = {0};
    buffer_put_format(&pair, "%s:%s", options->user, options->password);
    TRY(buffer_check(&pair));
    base64_put(&encoded, buffer_bytes(&pair));
    TRY(KEEP(all, &to->user, "%s", options->user));
    TRY(KEEP(all, &to->credential, "%s", buffer_text(&encoded)));
    TRY(buffer_check(&encoded));
    return secrets_add(to->credential, strlen(to->credential));
}

static Error *add_pyroscope(Destinations *all, const DestinationOptions *options)
{
    Destination *to = &all->items[all->count++];
    *to = (Destination){TO_PYROSCOPE, "Pyroscope"};
    TRY(error_wrap(set_address(all, to, options->pyroscope, 0, "/ingest"), "--pyroscope"));
    TRY(check_for_header(options->tenant, "tenant"));
    if (options->tenant)
        TRY(KEEP(all, &to->tenant, "%s", options->tenant));
    TRY(set_authorization(all, to, options));
    SCOPED(log_and_free) Notes warnings = {0};
    return pyroscope_check_tags(&all->identity.tags, &warnings);
}

static Error *make_runtime_id(Destinations *all)
{
    uint16_t part[8];
    if (getrandom(part, sizeof part, 0) != sizeof part)
        return error_from_errno(errno, "cannot make up a runtime ID");
    return KEEP(all, &all->identity.runtime_id, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", part[0],
                part[1], part[2], part[3] >> 4, part[4] >> 2 | 0x8000, part[5], part[6], part[7]);
}

static Error *add_tags(Destinations *all, const DestinationOptions *options)
{
    Tags *tags = &all->identity.tags;
    SCOPED(log_and_free) Notes warnings = {0};
    VECTOR_EACH (list, &options->tags)
        TRY(tags_add_list(tags, *list, &warnings));
    const char *service = options->service ? options->service : tags_find(tags, "service");
    const Tag named[] = {{"service", service ? service : "myservice"},
                         {"env", options->environment},
                         {"version", options->version},
                         {"runtime-id", options->runtime_id}};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (named[i].value)
            TRY(tags_set_or_warn(tags, named[i].key, named[i].value, &warnings));
    all->identity.runtime_id = tags_find(tags, "runtime-id");
    return all->identity.runtime_id ? NULL : make_runtime_id(all);
}

Error *destinations_init(Destinations *destinations, const DestinationOptions *options,
                         bool needs_one)
{
    destinations->timeout =
        options->timeout ? LARGER(options->timeout, NS_PER_MS) : USUAL_TIMEOUT_S * NS_PER_SECOND;
    TRY(add_tags(destinations, options));
    if (!options->pyroscope && (options->tenant || options->user))
        return error_new("there is a tenant or a user for Pyroscope, but no server; name it with "
                         "--pyroscope URL");
    if (options->is_agentless)
        TRY(add_datadog_intake(destinations, options));
    else if (options->url || options->host || options->port || (needs_one && !options->pyroscope))
        TRY(add_datadog_agent(destinations, options));
    return options->pyroscope ? add_pyroscope(destinations, options) : NULL;
}

void destinations_free(Destinations *destinations)
{
    tags_free(&destinations->identity.tags);
    strings_free(&destinations->texts);
}

Error *destinations_encode(const Destinations *all, const Destination *to, const Upload *upload,
                           Parcels *parcels)
{
    SCOPED(log_and_free) Notes warnings = {0};
    return encode_upload(&all->identity, to->kind, upload, parcels, &warnings);
}

void destinations_describe(const Destinations *destinations, Buffer *text)
{
    for (size_t i = 0; i < destinations->count; i++) {
        const Destination *to = &destinations->items[i];
        buffer_put_format(text, "destination: %s\n", to->name);
    }
    if (!destinations->count)
        return;
    buffer_put_text(text, "tags sent: ");
    VECTOR_EACH (tag, &destinations->identity.tags.list)
        buffer_put_format(text, "%s%s:%s", tag == destinations->identity.tags.list.items ? "" : ",",
                          tag->key, tag->value);
    buffer_put_text(text, "\n");
}
