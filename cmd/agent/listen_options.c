#include "cmd/agent/listen_options.h"

#include "net/listener.h"

enum { MOST_WINDOWS = 500 };

static Error *parse_address(const Option *option, const char *text, void *field)
{
    TRY(listener_check_address(text));
    return option_text(option, text, field);
}

#define FIELD(member) offsetof(ListenOptions, member)

const Option listen_options[] = {
    {"listen", 0, "ADDR",
     "serve /debug/pprof/ and the web view at PORT (of 127.0.0.1), HOST:PORT or [IPV6]:PORT",
     parse_address, FIELD(address), .variable = "DPROF_LISTEN"},
    // Any text will do: a variable that is refused is left out, and nothing would then be asked.
    {"listen-token", 0, "TOKEN", "ask clients for this password or bearer token", option_text,
     FIELD(token), .variable = "DPROF_LISTEN_TOKEN", .is_secret = true},
    {"listen-windows", 0, "N", "how many of the latest windows the web view shows", option_whole,
     FIELD(windows), .lowest = 1, .highest = MOST_WINDOWS, .variable = "DPROF_LISTEN_WINDOWS",
     .usual = "15"},
    {0},
};
