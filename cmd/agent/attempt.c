#include "cmd/agent/attempt.h"

#include <errno.h>
#include <sys/random.h>

#include "base/cursor.h"
#include "base/text.h"
#include "net/client.h"

enum {
    LARGEST_REPLY = 1 << 16,
    WIDEST_EXCERPT = 200,
    FIRST_WAIT_MS = 500,
    LONGEST_WAIT_MS = 60000
};

static const char *remedy_for_credentials(const Destination *to)
{
    switch (to->kind) {
    case TO_DATADOG_AGENT:
        return "check the API key and the site in the Datadog agent's own settings";
    case TO_DATADOG_INTAKE:
        return "check DD_API_KEY, and that DD_SITE is the site of its organization";
    default:
        return "check --pyroscope-tenant, and the user and password or the token";
    }
}

static const char *remedy_for(const Destination *to, long status)
{
    switch (status) {
    case 401:
    case 403:
        return remedy_for_credentials(to);
    case 404:
    case 405:
        return to->kind == TO_DATADOG_AGENT
                   ? "check the address, and that the agent has APM turned on"
                   : "check the address, which is the server's and has no path of a page";
    case 408:
        return "check the network";
    case 413:
        return "send a shorter stretch of time, or raise the server's limit on size";
    case 422:
        return to->kind == TO_PYROSCOPE
                   ? "check the server's limits; it takes nothing over an hour old by default"
                   : "check the server's log";
    case 429:
        return "send less often, or raise the server's limit on rate";
    default:
        return status / 100 == 3   ? "uploads follow no redirect, so give the final address"
               : status / 100 == 4 ? "check the address and the tags"
                                   : "check the server's log";
    }
}

static const char *meaning_of(long status)
{
    switch (status) {
    case 401:
    case 403:
        return "refused the credentials";
    case 404:
    case 405:
        return "takes no profiles there";
    case 408:
        return "timed out";
    case 413:
        return "found the profile too large";
    case 429:
        return "is limiting the rate";
    default:
        return status / 100 == 3   ? "redirects"
               : status / 100 == 4 ? "rejected the profile"
                                   : "failed";
    }
}

// Masked before it is cut, since part of a secret would not be found. For the same reason a body
// that arrived only in part is not shown.
static Error *explain_status(const Destination *to, HttpReply *reply, bool is_whole)
{
    SCOPED(buffer_free) Buffer masked = {0}, excerpt = {0};
    const char *text = is_whole ? buffer_text(&reply->body) : "";
    secrets_mask(&masked, text + strspn(text, " \t\r\n"));
    VECTOR_EACH (byte, &masked.bytes)
        *byte = strchr("\t\r\n", *byte) ? ' ' : *byte;
    while (buffer_size(&masked) && *vector_last(&masked.bytes) == ' ')
        masked.bytes.count--;
    if (buffer_size(&masked) && *masked.bytes.items != '<') { // a page's start says nothing
        buffer_put_text(&excerpt, ": ");
        text_clip(&excerpt, buffer_text(&masked), WIDEST_EXCERPT, "...");
    }
    return error_new("%s %s (HTTP %ld%s); %s", to->name, meaning_of(reply->status), reply->status,
                     buffer_text(&excerpt), remedy_for(to, reply->status));
}

static Error *list_headers(const Destination *to, const Parcel *parcel, Parcel *own, TextList *list)
{
    if (to->tenant)
        parcel_add_header(own, "X-Scope-OrgID", to->tenant);
    if (to->credential) {
        buffer_put_format(&own->headers, "%s %s",
                          to->kind == TO_DATADOG_INTAKE ? "DD-API-KEY:"
                          : to->user                    ? "Authorization: Basic"
                                                        : "Authorization: Bearer",
                          to->credential);
        buffer_put(&own->headers, "", 1);
    }
    buffer_put(&own->headers, parcel->headers.bytes.items, buffer_size(&parcel->headers));
    TRY(buffer_check(&own->headers));
    for (Cursor cursor = cursor_over(buffer_bytes(&own->headers)); cursor_left(&cursor);)
        TRY(vector_push(list, cursor_string(&cursor)));
    TRY(vector_push(list, "Connection: close"));
    TRY(vector_push(list, "Expect:")); // or libcurl would wait for a 100 before a large body
    return vector_push(list, NULL);
}

Error *attempt_send(const Destination *to, Parcel *parcel, uint64_t timeout, Setback *setback)
{
    *setback = (Setback){.may_pass = true};
    SCOPED(parcel_free) Parcel own = {0};
    AUTO_VECTOR TextList headers = {0};
    TRY(list_headers(to, parcel, &own, &headers));
    AUTO_FREE char *url = NULL;
    TRY(memory_format(&url, "%s%s", to->url, buffer_text(&parcel->query)));
    HttpQuery query = {.url = url,
                       .unix_socket = to->socket,
                       .headers = headers.items,
                       .is_post = true,
                       .ignores_proxies = to->kind == TO_DATADOG_AGENT,
                       .body = buffer_bytes(&parcel->body),
                       .timeout_ns = timeout,
                       .largest_body = LARGEST_REPLY};
    SCOPED(http_reply_free) HttpReply reply = {0};
    Error *error = http_send(&query, &reply);
    if (error && reply.status < 200) {
        setback->is_suspect = error_code(error) == ETIMEDOUT;
        return error_wrap(error, "cannot send to %s", to->name);
    }
    // With the status in hand, the rest of the reply does not matter.
    bool is_whole = !error;
    error_free(error);
    if (reply.status / 100 == 2)
        return NULL;
    bool is_suspect = reply.status >= 500 || reply.status == 408;
    *setback = (Setback){is_suspect || reply.status == 429, is_suspect, http_retry_after(&reply)};
    return explain_status(to, &reply, is_whole);
}

uint64_t attempt_wait(unsigned failures, Setback setback)
{
    uint64_t doubled = (uint64_t)FIRST_WAIT_MS << SMALLER(failures - 1, 16);
    uint64_t longest = SMALLER(doubled, LONGEST_WAIT_MS) * NS_PER_MS, random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) < 0)
        random = clock_ns(CLOCK_MONOTONIC);
    return LARGER(longest - random % (longest / 2), setback.asked_wait);
}
