#include <errno.h>
#include <signal.h>

#include "cmd/command.h"
#include "cmd/launcher.h"
#include "cmd/output.h"
#include "cmd/site.h"

typedef struct {
    InputOptions input;
    Syntax syntax;
    const char *address;
    bool no_browser;
} ServeOptions;

static Error *handle(void *site, const HttpRequest *request, HttpResponse *response)
{
    return site_answer(*(Site **)site, request->path, request, response);
}

static Error *take_address(const char *address, Site **site, Server **server)
{
    Error *error = server_open(
        &(ServerOptions){address, .has_token = true, .handle = handle, .context = (void *)site},
        server);
    if (!error || error_code(error) != EINVAL)
        return error;
    return error_recode(error_wrap(error, "--listen"), ERROR_USAGE);
}

// A signal that the caller had ignored, as nohup does, stays so.
static sigset_t awaited_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, endings[i]);
    }
    return signals;
}

static void tell_of_no_browser(Error *error)
{
    if (error)
        output_message("no browser was opened: %s; open the URL yourself", error_message(error));
    error_free(error);
}

static Error *serve(Server *server, const ServeOptions *options, const sigset_t *signals)
{
    TRY(server_start(server));
    puts(server_url(server));
    TRY(output_flush(stdout, "standard output"));
    if (!server_is_loopback(server))
        output_message("other machines can connect, and nothing is encrypted; on a network that "
                       "you do not trust, leave out --listen and use ssh -L");
    output_message("serving the profile at that URL; press Ctrl-C to stop");
    SCOPED(launcher_close) Launcher launcher = {0};
    if (!options->no_browser)
        tell_of_no_browser(launcher_open(&launcher, server_url(server)));
    for (int number; sigwait(signals, &number) == 0 && number == SIGCHLD;)
        tell_of_no_browser(launcher_check(&launcher));
    return NULL;
}

static Error *run(void *parsed, char **arguments, int *status)
{
    ServeOptions *options = parsed;
    SCOPED(site_release) Site *site = NULL;
    SCOPED(server_release) Server *server = NULL;
    // First, so that a port that is taken does not wait for a long trace to be read.
    TRY(take_address(options->address, &site, &server));
    TRY(site_open(&options->input, options->syntax, &site));
    sigset_t signals = awaited_signals(), before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    Error *error = serve(server, options, &signals);
    // A second Ctrl-C then need not wait for a slow request.
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static const Option own_options[] = {
    {"listen", 0, "ADDR", "PORT, HOST:PORT or [IPV6]:PORT (default: a free port of 127.0.0.1)",
     option_text, offsetof(ServeOptions, address)},
    {"no-browser", 0, NULL, "only print the URL", option_flag, offsetof(ServeOptions, no_browser)},
    {0},
};

const Command serve_command = {
    .name = "serve",
    .summary = "explore the profile in a web browser",
    .description =
        "Serves a page with a flame graph, tables, a timeline and annotated code, until\n"
        "Ctrl-C. It prints the URL, which holds a secret, and opens it in the browser\n"
        "where there is one.",
    .examples = "  dprof serve\n"
                "  dprof serve --base dprof.data.old\n"
                "  dprof serve --listen 8080 --no-browser",
    .groups = {{"Options", own_options},
               {NULL, syntax_options, offsetof(ServeOptions, syntax)},
               {NULL, stack_options},
               INPUT_OPTION_GROUPS},
    .defaults = &(const ServeOptions){.syntax = SYNTAX_ATT, .address = ""},
    .options_size = sizeof(ServeOptions),
    .run = run,
    .release = input_options_release,
};
