#include "cmd/agent/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "capture/descriptors.h"
#include "cmd/agent/delivery.h"
#include "cmd/agent/listen.h"
#include "cmd/agent/recording.h"
#include "cmd/agent/sender.h"
#include "cmd/command.h"

enum { DELIVERY, SENDER, LISTENER, HELPER_COUNT };
enum { LONGEST_DELIVERY = 300 }; // in seconds

typedef struct {
    const AgentConfig *config;
    int signals;
    Service service;
    AgentRecording recording;
    Outbox *outbox;
    Child helpers[HELPER_COUNT];
    uint64_t now, next_check, delivery_seconds;
    uint64_t deadline; // once it is ending
    bool may_have_uploads, has_hurried_sender, has_started_last_sender, has_dismissed_listener;
} Supervisor;

static Error *take_signals(Supervisor *supervisor, InheritedSignals *inherited)
{
    sigset_t taken;
    sigfillset(&taken);
    if (!supervisor->config->record.command)
        sigdelset(&taken, SIGTSTP);
    supervisor->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (supervisor->signals < 0)
        return error_from_errno(errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &taken, &inherited->mask);
    // Were it ignored, the exit status would be lost.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
    return NULL;
}

static void begin_to_end(Supervisor *supervisor)
{
    if (supervisor->deadline)
        return;
    supervisor->deadline = clock_ns(CLOCK_MONOTONIC) + supervisor->config->supervisor.exit_timeout;
    recording_finish(&supervisor->recording);
}

// With -p.
static bool asks_to_end(int number)
{
    struct sigaction action;
    bool is_ignored = sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
    return number == SIGINT || number == SIGTERM || number == SIGQUIT ||
           (number == SIGHUP && !is_ignored);
}

static void see_helper_end(Supervisor *supervisor, Child *helper, int status)
{
    bool is_delivery = helper == &supervisor->helpers[DELIVERY];
    bool has_succeeded = child_see_end(
        helper, status, is_delivery && supervisor->delivery_seconds > LONGEST_DELIVERY);
    supervisor->may_have_uploads = true;
    if (is_delivery)
        return;
    if (has_succeeded && helper == &supervisor->helpers[SENDER])
        helper->pause = 0;
    child_put_off(helper);
}

// Orphans too, which come here.
static void reap(Supervisor *supervisor)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        if (pid == supervisor->service.pid && !supervisor->service.has_ended)
            service_see_change(&supervisor->service, status);
        if (WIFSTOPPED(status) || WIFCONTINUED(status))
            continue;
        if (pid == supervisor->recording.worker.pid)
            recording_see_worker_end(&supervisor->recording, status);
        for (size_t i = 0; i < HELPER_COUNT; i++)
            if (pid == supervisor->helpers[i].pid)
                see_helper_end(supervisor, &supervisor->helpers[i], status);
    }
}

static void read_signals(Supervisor *supervisor)
{
    struct signalfd_siginfo signal;
    while (read(supervisor->signals, &signal, sizeof signal) == sizeof signal) {
        if (signal.ssi_signo == SIGCHLD)
            reap(supervisor);
        else if (supervisor->service.pid)
            service_pass_signal(&supervisor->service, &signal);
        else if (asks_to_end((int)signal.ssi_signo))
            begin_to_end(supervisor);
    }
}

// These two would otherwise go on for ever.
static void end_with_supervisor(void)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void attend_to_delivery(Supervisor *supervisor)
{
    AgentRecording *recording = &supervisor->recording;
    Child *delivery = &supervisor->helpers[DELIVERY];
    bool is_wanted =
        supervisor->outbox || supervisor->config->folder.path || supervisor->config->pprof_prefix;
    while (recording->waiting_count && (!is_wanted || service_never_ran(&supervisor->service)))
        recording_drop_window(recording);
    if (!recording->waiting_count || !child_is_due(delivery, supervisor->now))
        return;
    const WaitingWindow *next = recording->waiting;
    if (child_start(delivery, supervisor->config, next->window.fd, -1)) {
        delivery_run(supervisor->config, &next->folder, supervisor->outbox, &next->window);
        _exit(EXIT_SUCCESS);
    }
    supervisor->delivery_seconds = 0;
    if (delivery->pid)
        recording_drop_window(recording);
}

static bool all_is_delivered(const Supervisor *supervisor)
{
    return supervisor->deadline && !supervisor->recording.worker.pid &&
           !supervisor->recording.waiting_count && !supervisor->helpers[DELIVERY].pid;
}

static void attend_to_sender(Supervisor *supervisor)
{
    Child *sender = &supervisor->helpers[SENDER];
    bool is_last = all_is_delivered(supervisor);
    if (is_last && sender->pid && !supervisor->has_hurried_sender) {
        supervisor->has_hurried_sender = true;
        child_signal(sender, SIGTERM);
    }
    // An earlier one may have been on its way out as the last window came.
    if (is_last ? sender->pid || supervisor->has_started_last_sender
                : !child_is_due(sender, supervisor->now))
        return;
    supervisor->may_have_uploads =
        supervisor->may_have_uploads && outbox_has_work(supervisor->outbox);
    if (!supervisor->may_have_uploads)
        return;
    supervisor->has_started_last_sender = supervisor->has_hurried_sender = is_last;
    if (child_start(sender, supervisor->config, -1, -1)) {
        end_with_supervisor();
        sender_run(supervisor->outbox, is_last);
        _exit(EXIT_SUCCESS);
    }
}

static void attend_to_listener(Supervisor *supervisor)
{
    const AgentConfig *config = supervisor->config;
    Child *listener = &supervisor->helpers[LISTENER];
    if (supervisor->deadline) {
        // Only now have the open requests had their answers.
        if (!supervisor->recording.worker.pid && !supervisor->has_dismissed_listener)
            child_signal(listener, SIGTERM);
        supervisor->has_dismissed_listener = !supervisor->recording.worker.pid;
        return;
    }
    int worker = supervisor->recording.requests[0];
    if (!config->listen.address || !child_is_due(listener, supervisor->now) ||
        !child_start(listener, config, worker, -1))
        return;
    end_with_supervisor();
    const IdVector *pids = &config->record.scope.pids;
    uint32_t pid = pids->count ? *pids->items : (uint32_t)supervisor->service.pid;
    _exit(listen_run(config, worker, pid) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void check_health(Supervisor *supervisor)
{
    supervisor->next_check = supervisor->now + NS_PER_SECOND;
    recording_check_worker(&supervisor->recording);
    Child *delivery = &supervisor->helpers[DELIVERY];
    if (!delivery->pid || supervisor->delivery_seconds++ != LONGEST_DELIVERY)
        return;
    log_message(LEVEL_ERROR, "a window is dropped, because it was not delivered in %d s",
                LONGEST_DELIVERY);
    child_signal(delivery, SIGKILL);
}

static void attend(Supervisor *supervisor)
{
    AgentRecording *recording = &supervisor->recording;
    supervisor->now = clock_ns(CLOCK_MONOTONIC);
    if (supervisor->now >= supervisor->next_check)
        check_health(supervisor);
    if (supervisor->service.has_ended)
        begin_to_end(supervisor);
    if (!recording->is_over && child_is_due(&recording->worker, supervisor->now))
        recording_start_worker(recording, supervisor->helpers, HELPER_COUNT);
    if (!supervisor->service.pid && recording->is_over)
        begin_to_end(supervisor);
    attend_to_delivery(supervisor);
    attend_to_sender(supervisor);
    attend_to_listener(supervisor);
}

static void wait_for_news(Supervisor *supervisor)
{
    uint64_t now = supervisor->now, until = supervisor->next_check;
    for (size_t i = 0; i <= HELPER_COUNT; i++) {
        const Child *child =
            i < HELPER_COUNT ? &supervisor->helpers[i] : &supervisor->recording.worker;
        if (child->next_start > now)
            until = SMALLER(until, child->next_start);
    }
    if (supervisor->deadline)
        until = SMALLER(until, supervisor->deadline);
    struct pollfd watched[] = {{supervisor->signals, POLLIN, 0},
                               {supervisor->recording.channel, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), (int)((until - now + NS_PER_MS - 1) / NS_PER_MS));
    if (watched[1].revents)
        recording_take_news(&supervisor->recording);
    if (watched[0].revents)
        read_signals(supervisor);
}

static bool is_done(const Supervisor *supervisor)
{
    return (all_is_delivered(supervisor) && !supervisor->helpers[SENDER].pid &&
            !supervisor->helpers[LISTENER].pid) ||
           (supervisor->deadline && supervisor->now >= supervisor->deadline);
}

static void end_helpers(Supervisor *supervisor)
{
    if (!all_is_delivered(supervisor))
        log_message(LEVEL_ERROR, "the last window is dropped, because it was not ready in time; "
                                 "raise --exit-timeout");
    else if (supervisor->helpers[SENDER].pid)
        log_message(LEVEL_WARNING, "the uploads were not answered in time; check the destination, "
                                   "or raise --exit-timeout");
    child_signal(&supervisor->recording.worker, SIGKILL);
    for (size_t i = 0; i < HELPER_COUNT; i++)
        child_signal(&supervisor->helpers[i], SIGKILL);
}

static Error *prepare(Supervisor *supervisor, InheritedSignals *inherited)
{
    const AgentConfig *config = supervisor->config;
    Service *service = config->record.command ? &supervisor->service : NULL;
    TRY(recording_prepare(&supervisor->recording, config, service));
    TRY(take_signals(supervisor, inherited));
    if (!service)
        return NULL;
    prctl(PR_SET_CHILD_SUBREAPER, 1); // so that a new worker can find the service's orphans
    Error *error = service_start(service, config, supervisor->recording.settings, inherited);
    if (!error)
        return NULL;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    return error;
}

Error *supervisor_run(const AgentConfig *config, int *status)
{
    Supervisor supervisor = {config,
                             -1,
                             {.channel = -1},
                             .helpers = {{"window"}, {"sender"}, {"listener"}},
                             .may_have_uploads = true};
    InheritedSignals inherited;
    Error *error = prepare(&supervisor, &inherited);
    if (error) {
        recording_free(&supervisor.recording);
        if (!config->record.command)
            return error;
        log_failure(LEVEL_ERROR, error_wrap(error, "cannot profile"));
        return service_exec(config, status);
    }
    descriptors_drop_inherited();
    log_failure(LEVEL_ERROR, outbox_open(&config->destinations, &config->destination_options,
                                         &supervisor.outbox));
    if (config->folder.path)
        log_failure(LEVEL_ERROR, folder_prepare(&config->folder));
    for (attend(&supervisor); !is_done(&supervisor); attend(&supervisor))
        wait_for_news(&supervisor);
    end_helpers(&supervisor);
    bool never_ran = supervisor.service.pid && service_never_ran(&supervisor.service);
    outbox_close(supervisor.outbox, never_ran ? 0 : supervisor.recording.next_sequence);
    recording_free(&supervisor.recording);
    *status = supervisor.service.pid                ? service_pass_end(&supervisor.service)
              : supervisor.recording.was_ever_ready ? 0
                                                    : STATUS_OWN_FAILURE;
    return NULL;
}
