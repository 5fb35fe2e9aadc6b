#include "net/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define DEFAULT_HOST "127.0.0.1"
#define DIGITS "0123456789"

typedef struct {
    char host[NI_MAXHOST - 2]; // without brackets
    const char *port;          // digits, or empty
} Authority;

typedef union {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} SocketAddress;

static bool is_digits(const char *text)
{
    return !text[strspn(text, DIGITS)];
}

static bool split_authority(const char *text, Authority *authority)
{
    bool has_brackets = *text == '[';
    const char *host = text + has_brackets, *end = strchrnul(host, has_brackets ? ']' : ':');
    if ((has_brackets && !*end) || (size_t)(end - host) >= sizeof authority->host)
        return false;
    snprintf(authority->host, sizeof authority->host, "%.*s", (int)(end - host), host);
    end += has_brackets;
    authority->port = end + (*end == ':');
    return (!*end || *end == ':') && is_digits(authority->port);
}

static bool is_loopback(const SocketAddress *address)
{
    return address->any.sa_family == AF_INET
               ? ntohl(address->four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&address->six.sin6_addr);
}

static bool is_wildcard(const SocketAddress *address)
{
    return address->any.sa_family == AF_INET ? address->four.sin_addr.s_addr == INADDR_ANY
                                             : IN6_IS_ADDR_UNSPECIFIED(&address->six.sin6_addr);
}

static void addresses_release(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

// Returns an errno value.
static int listen_at(const struct addrinfo *address, Listener *listener, SocketAddress *bound)
{
    AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    socklen_t size = sizeof *bound;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &bound->any, &size) != 0)
        return errno;
    listener->fd = fd;
    fd = -1;
    return 0;
}

static Error *parse_address(const char *address, Authority *authority)
{
    *authority = (Authority){.port = address};
    if (!is_digits(address) && !split_authority(address, authority))
        return error_with_code(EINVAL, "'%s' is no address; give PORT, HOST:PORT or [IPV6]:PORT",
                               address);
    if (!*authority->host)
        strcpy(authority->host, DEFAULT_HOST);
    if (!*authority->port)
        authority->port = "0";
    if (strtoul(authority->port, NULL, 10) > UINT16_MAX)
        return error_with_code(EINVAL, "there is no port %s; give one up to %u", authority->port,
                               UINT16_MAX);
    return NULL;
}

Error *listener_check_address(const char *address)
{
    return parse_address(address, &(Authority){0});
}

// A name may have several addresses, as localhost has, and a browser would take the URL's secret
// to whoever holds the port at another of them. So the URL has the very address, if there is one.
static void name_host(const SocketAddress *bound, Listener *listener)
{
    if (is_wildcard(bound) && gethostname(listener->host, sizeof listener->host - 1) == 0)
        return;
    bool is_four = bound->any.sa_family == AF_INET;
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(bound->any.sa_family,
              is_four ? (const void *)&bound->four.sin_addr : &bound->six.sin6_addr, text,
              sizeof text);
    snprintf(listener->host, sizeof listener->host, is_four ? "%s" : "[%s]", text);
}

Error *listener_open(const char *address, Listener *listener)
{
    *listener = (Listener){.fd = -1};
    Authority wanted;
    TRY(parse_address(address, &wanted));
    SCOPED(addresses_release) struct addrinfo *found = NULL;
    int code = getaddrinfo(wanted.host, wanted.port,
                           &(struct addrinfo){AI_NUMERICSERV, AF_UNSPEC, SOCK_STREAM}, &found);
    if (code)
        return error_new("cannot listen on %s: %s; give an address of this machine", wanted.host,
                         gai_strerror(code));
    SocketAddress bound = {0};
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        code = listen_at(each, listener, &bound);
        if (code != EADDRNOTAVAIL && code != EAFNOSUPPORT)
            break;
    }
    if (code)
        return error_new(
            "cannot listen on %s: %s; %s", *address ? address : wanted.host, strerror(code),
            code == EADDRINUSE || code == EACCES ? "choose another port, or 0 for a free one"
                                                 : "give an address of this machine");
    listener->is_loopback = is_loopback(&bound);
    listener->port =
        ntohs(bound.any.sa_family == AF_INET ? bound.four.sin_port : bound.six.sin6_port);
    snprintf(listener->given_name, sizeof listener->given_name, "%s", wanted.host);
    name_host(&bound, listener);
    return NULL;
}

bool listener_answers_to(const Listener *listener, const char *host_header)
{
    Authority named;
    if (!host_header || !split_authority(host_header, &named))
        return false;
    SocketAddress address = {0};
    if (inet_pton(AF_INET, named.host, &address.four.sin_addr) == 1)
        address.any.sa_family = AF_INET;
    else if (inet_pton(AF_INET6, named.host, &address.six.sin6_addr) == 1)
        address.any.sa_family = AF_INET6;
    else
        return strcasecmp(named.host, "localhost") == 0 ||
               strcasecmp(named.host, listener->host) == 0 ||
               strcasecmp(named.host, listener->given_name) == 0;
    return !listener->is_loopback || is_loopback(&address);
}
