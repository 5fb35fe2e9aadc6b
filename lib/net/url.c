#include "net/url.h"

#include <strings.h>

static const char DIGITS[] = "0123456789";

bool url_is_http(const char *text)
{
    return strncasecmp(text, "http://", strlen("http://")) == 0 ||
           strncasecmp(text, "https://", strlen("https://")) == 0;
}

UrlParts url_split(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    UrlParts parts = {scheme_end ? scheme_end + strlen("://") : url};
    parts.path = parts.credentials + strcspn(parts.credentials, "/?#");
    const char *at_sign = memrchr(parts.credentials, '@', (size_t)(parts.path - parts.credentials));
    parts.host = at_sign ? at_sign + 1 : parts.credentials;
    parts.query = parts.path + strcspn(parts.path, "?#");
    parts.fragment = strchrnul(parts.query, '#');
    return parts;
}

const char *url_port(const UrlParts *parts)
{
    const char *from = parts->host + (*parts->host == '[' ? strcspn(parts->host, "]/?#") : 0);
    return from + strcspn(from, ":/?#");
}

void url_put_encoded(Buffer *url, const char *text)
{
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        bool is_letter = (*at | ' ') >= 'a' && (*at | ' ') <= 'z';
        buffer_put_format(url, is_letter || strchr("0123456789-._~", *at) ? "%c" : "%%%02X", *at);
    }
}

bool url_is_loopback(const char *url)
{
    UrlParts parts = url_split(url);
    size_t size = (size_t)(url_port(&parts) - parts.host);
    return (size == strlen("localhost") && strncasecmp(parts.host, "localhost", size) == 0) ||
           strncmp(parts.host, "[::1]", strlen("[::1]")) == 0 ||
           (strncmp(parts.host, "127.", strlen("127.")) == 0 &&
            strspn(parts.host, "0123456789.") == size);
}

static bool is_named(const char *parameter, const char *name)
{
    return strncmp(parameter, name, strlen(name)) == 0 && parameter[strlen(name)] == '=';
}

const char *url_parameter(const char *url, const char *name)
{
    UrlParts parts = url_split(url);
    for (const char *at = parts.query; at < parts.fragment; at += 1 + strcspn(at + 1, "&#"))
        if (is_named(at + 1, name))
            return at + 1 + strlen(name) + 1;
    return NULL;
}

static void put_parameter(Buffer *text, const char *parameter, const char *const *harmless)
{
    while (*harmless && !is_named(parameter, *harmless))
        harmless++;
    size_t size = strcspn(parameter, "&#"), name_size = strcspn(parameter, "=&#");
    buffer_put(text, parameter, *harmless ? size : name_size < size ? name_size + 1 : 0);
    buffer_put_text(text, *harmless || !size ? "" : "...");
}

void url_put_public(Buffer *text, const char *url, const char *const *harmless)
{
    UrlParts parts = url_split(url);
    buffer_put(text, url, (size_t)(parts.credentials - url));
    // A password with a bare '/', '?' or '#' in it reads as a port and a path.
    const char *port = url_port(&parts);
    if (port < parts.path && (port + 1 + strspn(port + 1, DIGITS) != parts.path ||
                              memchr(parts.path, '@', (size_t)(parts.query - parts.path)))) {
        buffer_put_text(text, "...");
        return;
    }
    buffer_put(text, parts.host, (size_t)(parts.query - parts.host));
    for (const char *at = parts.query; at < parts.fragment; at += 1 + strcspn(at + 1, "&#")) {
        buffer_put(text, at, 1);
        put_parameter(text, at + 1, harmless);
    }
}
