#include "cmd/agent/listen_pprof.h"

#include <errno.h>

#include "base/file.h"
#include "cmd/agent/listen_symbols.h"
#include "formats/pprof/gzip.h"
#include "formats/pprof/heap_text.h"
#include "formats/pprof/writer.h"
#include "space/proc.h"

#define DIGITS "0123456789"
#define ATTACHMENT(name) "attachment; filename=\"" name "\""

enum { USUAL_SECONDS = 30, MOST_SECONDS = 600 };

typedef enum { OF_CPU, OF_WALL, OF_HEAP } Subject;

typedef struct {
    const char *name, *metric;
    Subject subject;
    const char *file, *delta_file;
    const char *summary;
} Route;

static const Route routes[] = {
    {"profile", "cpu", OF_CPU, ATTACHMENT("profile"), NULL,
     "CPU time in the next 30 seconds, or ?seconds=N"},
    {"wall", WALL_METRIC, OF_WALL, ATTACHMENT("wall"), NULL,
     "time on and off the CPU in the next 30 seconds, or ?seconds=N"},
    {"heap", "live-bytes", OF_HEAP, ATTACHMENT("heap"), ATTACHMENT("heap-delta"),
     "the blocks that are live now; with ?seconds=N, their change"},
    {"allocs", "alloc-bytes", OF_HEAP, ATTACHMENT("allocs"), ATTACHMENT("allocs-delta"),
     "all allocations so far; with ?seconds=N, those of the next N seconds"},
};

typedef struct {
    const Route *route;
    uint64_t seconds; // 0 for the present
    bool is_text;
    Window window;
    Buffer *body;
} Order;

// NULL if it is recorded.
static const char *remedy_for(const AgentConfig *config, Subject subject)
{
    if (subject == OF_CPU)
        return config->with_cpu ? NULL : "start the agent with the default --preset";
    if (subject == OF_WALL)
        return config->record.with_wall ? NULL : "start the agent with --wall";
    return config->record.heap_interval ? NULL : "start the agent with --heap";
}

// 0 unless it is a positive whole number.
static uint64_t positive_parameter(const HttpRequest *request, const char *name)
{
    const char *text = http_parameter(request, name);
    return text && !text[strspn(text, DIGITS)] ? strtoull(text, NULL, 10) : 0;
}

static Error *read_order(const HttpRequest *request, Order *order)
{
    order->seconds = positive_parameter(request, "seconds");
    if (order->seconds > MOST_SECONDS)
        return error_with_code(EINVAL, "that is too long; ask for at most %d seconds",
                               MOST_SECONDS);
    if (order->route->subject != OF_HEAP) {
        order->seconds = order->seconds ? order->seconds : USUAL_SECONDS;
        return NULL;
    }
    const char *seconds = http_parameter(request, "seconds");
    if (seconds && *seconds && !order->seconds)
        return error_with_code(EINVAL, "invalid value for seconds; give a positive whole number");
    order->is_text = positive_parameter(request, "debug") != 0;
    if (order->is_text && order->seconds)
        return error_with_code(EINVAL, "seconds and debug do not go together; leave one out");
    return NULL;
}

static ssize_t append_to_body(void *body, const char *bytes, size_t size)
{
    buffer_put(body, bytes, size);
    return (ssize_t)size;
}

// With Go's two sample types and no others, since scrapers tell a profile's kind by them.
static Error *write_cpu(FILE *stream, const Slice *slice)
{
    const Profile *profile = slice->profile;
    uint32_t samples;
    TRY(profile_find_metric(profile, SAMPLES_METRIC, &samples));
    PprofLayout layout = {
        {{SAMPLES_METRIC, &profile->metrics.items[samples]}, {"cpu", slice->metric}},
        .value_count = 2,
        .start_unix_ns = profile->recording.start_unix_ns,
        .duration_ns = profile->recording.duration_ns,
    };
    SCOPED(buffer_free) Buffer plain = {0};
    TRY(pprof_encode(slice, &layout, &plain));
    Gzip *gzip = NULL;
    Error *error = gzip_open(stream, &gzip);
    if (!error) {
        gzip_write(gzip, buffer_bytes(&plain));
        gzip_finish(gzip);
    }
    gzip_free(gzip);
    return error;
}

static Error *encode(void *context)
{
    const Order *order = context;
    ShortText path = file_path_of(order->window.fd);
    SCOPED(input_options_release) InputOptions options = DESK_INPUT(path.text);
    bool is_delta = order->route->subject == OF_HEAP && order->seconds;
    options.replay.moments.since = is_delta ? "0s" : NULL;
    SCOPED(input_free) Input input = {0};
    TRY(input_read(&input.profile, &options, NAMES_AND_LINES));
    if (is_delta)
        TRY(profile_subtract_since(&input.profile));
    uint32_t metric;
    TRY(profile_find_metric(&input.profile, order->route->metric, &metric));
    TRY(slice_build(&input.slice, &input.profile, &options.filter, metric));
    FILE *stream = fopencookie(order->body, "w", (cookie_io_functions_t){.write = append_to_body});
    if (!stream)
        return error_no_memory();
    Error *error = order->is_text                    ? pprof_write_heap_text(stream, &input.slice)
                   : order->route->subject == OF_CPU ? write_cpu(stream, &input.slice)
                                                     : pprof_write(stream, &input.slice);
    fclose(stream);
    return error;
}

static Error *answer_profile(Desk *desk, const Route *route, const HttpRequest *request,
                             HttpResponse *response)
{
    const char *remedy = remedy_for(desk->config, route->subject);
    if (remedy)
        return error_with_code(ENOENT, "the %s profile is not recorded; %s",
                               route->subject == OF_CPU ? "CPU" : route->name, remedy);
    Order order = {route, .body = &response->body};
    TRY(read_order(request, &order));
    WorkerRequest wanted = {order.seconds ? REQUEST_STRETCH : REQUEST_HEAP,
                            order.seconds * NS_PER_SECOND};
    TRY(desk_ask(desk, request, wanted, &order.window));
    if (!order.is_text) {
        response->type = "application/octet-stream";
        response->disposition =
            order.seconds && route->delta_file ? route->delta_file : route->file;
    }
    Error *error = desk_work(desk, request, encode, &order);
    file_close(&order.window.fd);
    return error;
}

static Error *explain_no_process(void)
{
    return error_with_code(ENOENT, "no one process is recorded; the profiles have their names");
}

// The service's, and never the agent's own, which may hold a key.
static Error *answer_cmdline(const Desk *desk, Buffer *body)
{
    char **command = desk->config->record.command;
    if (command && *command)
        for (; *command; command++)
            buffer_put(body, *command, strlen(*command) + 1);
    else if (desk->pid)
        TRY(proc_read_command(desk->pid, body));
    else
        return explain_no_process();
    body->bytes.count -= buffer_size(body) > 0;
    return NULL;
}

typedef struct {
    uint32_t pid;
    const char *list;
    Buffer *body;
} SymbolOrder;

static Error *name_addresses(void *context)
{
    const SymbolOrder *order = context;
    return listen_put_symbols(order->pid, order->list, order->body);
}

static Error *answer_symbol(Desk *desk, const HttpRequest *request, Buffer *body)
{
    SCOPED(buffer_free) Buffer list = {0};
    if (request->is_post)
        buffer_put(&list, request->body.data, request->body.size);
    else if (request->parameters.count) // the whole query reads as one name
        buffer_put_text(&list, request->parameters.items->name);
    SymbolOrder order = {desk->pid, buffer_text(&list), body};
    TRY(buffer_check(&list));
    // Clients only ask whether this is 0. Any status but 200 would end pprof's run.
    buffer_put_format(body, "num_symbols: %d\n", desk->pid != 0);
    return desk->pid && *order.list ? desk_work(desk, request, name_addresses, &order) : NULL;
}

static void put_index(const AgentConfig *config, HttpResponse *response)
{
    Buffer *page = &response->body;
    response->type = "text/html; charset=utf-8";
    buffer_put_text(page, "<!DOCTYPE html>\n<html lang=\"en\">\n"
                          "<meta name=\"color-scheme\" content=\"light dark\">\n"
                          "<title>/debug/pprof/</title>\n<h1>/debug/pprof/</h1>\n"
                          "<p><a href=\"../../\">Explore the latest windows</a>, or give one of "
                          "these to <code>go tool pprof</code> or <code>dprof tui -i</code>.\n"
                          "<ul>\n");
    for (const Route *route = routes; route < routes + COUNT_OF(routes); route++) {
        const char *remedy = remedy_for(config, route->subject);
        if (remedy)
            buffer_put_format(page, "<li>%s: not recorded; %s\n", route->name, remedy);
        else
            buffer_put_format(page, "<li><a href=\"%s\">%s</a>: %s\n", route->name, route->name,
                              route->summary);
    }
    buffer_put_text(page, "<li><a href=\"cmdline\">cmdline</a>: the service's command line\n"
                          "<li><a href=\"symbol\">symbol</a>: the names of ?0xADDR+0xADDR\n"
                          "</ul>\n</html>\n");
}

Error *listen_answer_pprof(Desk *desk, const char *name, const HttpRequest *request,
                           HttpResponse *response)
{
    if (!*name) {
        put_index(desk->config, response);
        return NULL;
    }
    if (strcmp(name, "cmdline") == 0)
        return answer_cmdline(desk, &response->body);
    if (strcmp(name, "symbol") == 0)
        return answer_symbol(desk, request, &response->body);
    for (const Route *route = routes; route < routes + COUNT_OF(routes); route++)
        if (strcmp(name, route->name) == 0)
            return answer_profile(desk, route, request, response);
    return error_with_code(ENOENT, "unknown profile; use profile, wall, heap or allocs");
}
