#include "cmd/gperftools.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/session.h"
#include "base/file.h"
#include "cmd/output.h"
#include "cmd/record_sampler.h"
#include "formats/trace/format.h"

enum { USUAL_FREQUENCY = 100, HIGHEST_FREQUENCY = 4000 };

typedef struct {
    GperftoolsOrder order;
    RecordOptions options;
    DumpIntervals intervals;
    Recorder *recorder;
    Dumps *dumps;
    pid_t writer; // the child that has the first dump in hand, or 0
    int text;     // where it puts text
} Service;

static void service_free(Service *service)
{
    recorder_destroy(service->recorder);
    vector_free(&service->options.scope.pids);
    dumps_destroy(service->dumps);
    file_close(&service->text);
}

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

// A wrong value costs the user that setting, and not the profile.
static uint64_t read_number(const char *name, bool is_size, uint64_t least, uint64_t usual)
{
    const char *text = setting(name);
    if (!text)
        return usual;
    uint64_t value = 0;
    Error *error =
        is_size ? units_parse_size(text, &value) : units_parse_whole(text, 0, INT32_MAX, &value);
    bool is_valid = !error && value >= least;
    error_free(error);
    if (!is_valid)
        output_message("%s=%s is ignored; give %s, at least %s", name, text,
                       is_size ? "a size in bytes" : "a whole number",
                       units_count((int64_t)least).text);
    return is_valid ? value : usual;
}

static void read_cpu_settings(Service *service)
{
    uint64_t frequency = read_number("CPUPROFILE_FREQUENCY", false, 1, USUAL_FREQUENCY);
    service->options.frequency = SMALLER(frequency, HIGHEST_FREQUENCY);
    if (getenv("CPUPROFILE_REALTIME"))
        output_message("CPUPROFILE_REALTIME is ignored: the profile is of time on a CPU");
}

static void read_heap_settings(Service *service)
{
    uint64_t interval = read_number("DPROF_HEAP", true, 1, 1);
    service->options.heap_interval = SMALLER(interval, LONGEST_HEAP_INTERVAL);
    service->intervals = (DumpIntervals){
        .allocated = read_number("HEAP_PROFILE_ALLOCATION_INTERVAL", true, 0, 1 << 30),
        .freed = read_number("HEAP_PROFILE_DEALLOCATION_INTERVAL", true, 0, 0),
        .in_use = read_number("HEAP_PROFILE_INUSE_INTERVAL", true, 0, 100 << 20),
        .ns = read_number("HEAP_PROFILE_TIME_INTERVAL", false, 0, 0) * NS_PER_SECOND};
    static const char *const obsolete[] = {"HEAP_PROFILE_ONLY_MMAP", "HEAP_PROFILE_MMAP_LOG"};
    for (size_t i = 0; i < COUNT_OF(obsolete); i++)
        if (setting(obsolete[i]))
            output_message("%s is ignored: mappings are in the profile, under [mmap]", obsolete[i]);
}

static Error *receive_order(Service *service, int program)
{
    GperftoolsOrder *order = &service->order;
    struct ucred peer;
    if (getsockopt(program, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return error_new(GPERFTOOLS_COMMAND " is for " RUNTIME_FILE_NAME
                                            " to use; see dprof-gperftools(7)");
    if (recv(program, order, sizeof *order, 0) != sizeof *order || order->magic != SESSION_MAGIC)
        return error_new("no profile: dprof and " RUNTIME_FILE_NAME
                         " are of different versions; install them together");
    if (!peer.pid)
        return error_new("no profile: the program's children are in another pid namespace; start "
                         "the profiler before that");
    order->name[sizeof order->name - 1] = '\0';
    service->options = (RecordOptions){.pid = peer.pid, .no_inherit = true, .ends_at_exec = true};
    TRY(vector_push(&service->options.scope.pids, (uint32_t)peer.pid));
    return NULL;
}

static Error *start(Service *service)
{
    (service->order.is_heap ? read_heap_settings : read_cpu_settings)(service);
    TRY(recorder_create(&service->options, &service->recorder));
    TRY(dumps_create(service->recorder, &service->order, service->options.pid, service->intervals,
                     &service->dumps));
    TRY(gperftools_prepare_files(&service->order));
    return recorder_launch(service->recorder);
}

static void write_first(const Service *service)
{
    Error *error = gperftools_write(&service->order, dumps_next(service->dumps),
                                    recorder_trace_descriptor(service->recorder), service->text);
    if (error)
        output_error(error);
    error_free(error);
}

static void complete_first(Service *service)
{
    dumps_complete(service->dumps, service->text);
    file_close(&service->text);
    service->writer = 0;
}

// In a child, so that the rings are drained meanwhile.
static void start_writer(Service *service)
{
    if (dumps_next(service->dumps)->is_text)
        service->text = memfd_create("heap profile", MFD_CLOEXEC);
    service->writer = fork();
    if (service->writer == 0) {
        write_first(service);
        _exit(EXIT_SUCCESS);
    }
    if (service->writer > 0)
        return;
    output_message("a profile was not written: %s; raise 'ulimit -u'", strerror(errno));
    complete_first(service);
}

static void advance(Service *service, int wait_options)
{
    int status = 0;
    if (service->writer && waitpid(service->writer, &status, wait_options) != 0) {
        if (WIFSIGNALED(status))
            output_message("a profile was not written: %s", strsignal(WTERMSIG(status)));
        complete_first(service);
    }
    if (!service->writer && dumps_next(service->dumps))
        start_writer(service);
}

static Error *attend(void *service)
{
    advance(service, WNOHANG);
    return NULL;
}

// Only what makes the profile misleading: this is the program's stderr.
static void print_caveats(const Service *service)
{
    RecordProgress result = recorder_progress(service->recorder);
    double system_percent =
        units_percent((int64_t)result.held.system_time,
                      (int64_t)(result.held.system_time + result.held.user_time));
    if (!service->order.is_heap && !result.kernel_sampled && system_percent >= 25 &&
        result.held.system_time >= 100 * NS_PER_MS)
        output_message(TRACE_HIDDEN_KERNEL_NOTE,
                       units_format(UNIT_NANOSECONDS, (int64_t)result.held.system_time).text,
                       system_percent);
    if (result.held.lost)
        output_message("%s samples were lost when the buffers filled; lower CPUPROFILE_FREQUENCY, "
                       "or raise 'ulimit -l'",
                       units_count((int64_t)result.held.lost).text);
    if (result.lost_heap_events)
        output_message("%s allocations and frees were lost, so the heap profile is inexact",
                       units_count((int64_t)result.lost_heap_events).text);
    for (StringId id = 1; id < strings_count(result.warnings); id++)
        output_message("%s", strings_get(result.warnings, id));
}

static Error *greet(Service *service)
{
    // The recorder takes the standard descriptors away.
    AUTO_CLOSE int program = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    Error *error = receive_order(service, program);
    if (!error)
        error =
            error_wrap(start(service), "no %s profile", service->order.is_heap ? "heap" : "CPU");
    // Before the program goes on, and perhaps prints or exits.
    if (error)
        output_error(error);
    GperftoolsAnswer answer = error ? (GperftoolsAnswer){0} : dumps_describe(service->dumps);
    send(program, &answer, sizeof answer, MSG_NOSIGNAL);
    return error;
}

int gperftools_serve(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL); // the runtime had blocked them all
    SCOPED(service_free) Service service = {.text = -1};
    Error *error = greet(&service);
    if (error) {
        error_free(error);
        return EXIT_FAILURE;
    }
    error = dumps_record(service.dumps, attend, &service);
    while (dumps_next(service.dumps))
        advance(&service, 0);
    if (error)
        output_message("the profiler has stopped: %s", error_message(error));
    print_caveats(&service);
    dumps_answer_stop(service.dumps);
    error_free(error);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
