#include "cmd/agent/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/place.h"
#include "base/text.h"

typedef enum { TO_STDERR, TO_STDOUT, TO_SYSLOG, TO_NOWHERE, TO_FILE } LogPlace;

static const char *const modes[] = {[TO_STDERR] = "stderr",
                                    [TO_STDOUT] = "stdout",
                                    [TO_SYSLOG] = "syslog",
                                    [TO_NOWHERE] = "disabled"};
static const char *const levels[] = {"debug", "informational", "notice", "warn", "error", NULL};

static atomic_uint own_lost_lines;

static struct {
    LogLevel level;
    LogPlace place;
    int fd;
    atomic_uint *lost_lines;
} state = {LEVEL_WARNING, TO_STDERR, STDERR_FILENO, &own_lost_lines};

static LogPlace place_of(const char *mode)
{
    LogPlace place = TO_STDERR;
    while (mode && place < TO_FILE && strcmp(mode, modes[place]) != 0)
        place++;
    return place;
}

static Error *parse_level(const Option *option, const char *text, void *field)
{
    const char *name = strcasecmp(text, "info") == 0      ? levels[LEVEL_INFO]
                       : strcasecmp(text, "warning") == 0 ? levels[LEVEL_WARNING]
                                                          : text;
    for (size_t i = 0; levels[i]; i++)
        name = strcasecmp(name, levels[i]) == 0 ? levels[i] : name;
    return option_choice(option, name, field);
}

static Error *parse_mode(const Option *option, const char *text, void *field)
{
    if (place_of(text) == TO_FILE && !strchr(text, '/'))
        return error_new("'%s' is not a choice; use stderr, stdout, syslog, disabled or a path "
                         "with a slash",
                         text);
    return option_text(option, text, field);
}

const Option log_options[] = {
    {"log-level", 'l', "LEVEL", "debug, informational, notice, warn (the default) or error",
     parse_level, offsetof(LogOptions, level), .choices = levels,
     .variable = "DD_PROFILING_NATIVE_LOG_LEVEL", .usual = "warn"},
    {"log-mode", 'o', "PLACE", "stderr (the default), stdout, syslog, disabled or a file's path",
     parse_mode, offsetof(LogOptions, mode), .variable = "DD_PROFILING_NATIVE_LOG_MODE",
     .usual = "stderr"},
    {0},
};

// With the processes that are forked later, most of which end before they could tell of a loss.
static void share_count(void)
{
    atomic_uint *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    *shared = *state.lost_lines;
    state.lost_lines = shared;
}

static Error *open_file(const char *path, int *fd)
{
    SCOPED(place_close) Place place = NO_PLACE;
    TRY(place_find(&place, path));
    return place_open(&place, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK, 0640, fd);
}

Error *log_open(const LogOptions *options)
{
    share_count();
    LogPlace place = place_of(options->mode);
    int fd = place == TO_STDERR ? STDERR_FILENO : -1;
    state.level = options->level;
    Error *error = place == TO_FILE ? open_file(options->mode, &fd) : NULL;
    if (place == TO_STDOUT && (fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
        error = error_of_errno(errno);
    TRY(error_advise(error_wrap(error, "cannot log to %s", options->mode),
                     "choose another place with --log-mode"));
    state.place = place;
    state.fd = fd;
    return NULL;
}

int log_descriptor(void)
{
    return state.fd;
}

// The descriptor may be the service's too, so it cannot be made non-blocking.
static bool write_line(Bytes line)
{
    struct pollfd room = {state.fd, POLLOUT};
    if (poll(&room, 1, 0) != 1 || room.revents != POLLOUT)
        return false;
    sigset_t raised, before;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    sigaddset(&raised, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    bool is_written = write(state.fd, line.data, line.size) == (ssize_t)line.size;
    sigdelset(&raised, SIGTTOU);
    if (!is_written)
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_written;
}

// syslog(3) would block on a slow daemon, and keep a descriptor.
static bool send_to_syslog(Bytes line)
{
    static const struct sockaddr_un address = {AF_UNIX, "/dev/log"};
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return fd >= 0 && sendto(fd, line.data, line.size, MSG_NOSIGNAL,
                             (const struct sockaddr *)&address, sizeof address) >= 0;
}

static void put_prefix(Buffer *line, LogLevel level)
{
    static const int priorities[] = {LOG_DEBUG, LOG_INFO, LOG_NOTICE, LOG_WARNING, LOG_ERR};
    static const char *const names[] = {"debug", "info", "notice", "warning", "error"};
    if (state.place == TO_SYSLOG) {
        buffer_put_format(line, "<%d>dprof[%d]: ", LOG_USER | priorities[level], getpid());
        return;
    }
    char stamp[32] = "";
    struct tm now;
    if (state.place == TO_FILE && gmtime_r(&(time_t){time(NULL)}, &now))
        strftime(stamp, sizeof stamp, "%FT%TZ ", &now);
    buffer_put_format(line, "%sdprof: %s: ", stamp, names[level]);
}

static bool emit(LogLevel level, const char *text)
{
    SCOPED(buffer_free) Buffer masked = {0}, line = {0};
    secrets_mask(&masked, text);
    put_prefix(&line, level);
    text_escape(&line, buffer_text(&masked));
    // A pipe takes this much whole. The cut falls between characters.
    if (buffer_size(&line) >= PIPE_BUF) {
        line.bytes.count = PIPE_BUF - 1;
        while ((line.bytes.items[line.bytes.count] & 0xc0) == 0x80)
            line.bytes.count--;
    }
    if (state.place != TO_SYSLOG)
        buffer_put_text(&line, "\n");
    if (line.failed || masked.failed)
        return false;
    return (state.place == TO_SYSLOG ? send_to_syslog : write_line)(buffer_bytes(&line));
}

void log_message(LogLevel level, const char *format, ...)
{
    if (level < state.level || state.place == TO_NOWHERE)
        return;
    int saved_errno = errno;
    AUTO_FREE char *text = NULL; // whole, since half of a secret would not be masked
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    unsigned lost = atomic_exchange(state.lost_lines, 0);
    char note[64];
    snprintf(note, sizeof note, "the log could not take %u of its lines", lost);
    if (lost && !emit(LEVEL_WARNING, note))
        *state.lost_lines += lost;
    if (!text || !emit(level, text))
        ++*state.lost_lines;
    errno = saved_errno;
}

bool log_failure(LogLevel level, Error *error)
{
    if (!error)
        return false;
    log_message(level, "%s", error_message(error));
    error_free(error);
    return true;
}
