#include "cmd/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/command.h"
#include "cmd/output.h"

// less must pass colours on. Unless the user has said otherwise, it also leaves short output on the
// screen and does not wrap lines, which would break the indentation.
static Error *set_up_less(void)
{
    const char *own = getenv("LESS");
    AUTO_FREE char *options = NULL;
    TRY(memory_format(&options, "-R %s", own ? own : "-FSX"));
    return setenv("LESS", options, true) == 0 ? NULL : error_no_memory();
}

static volatile sig_atomic_t to_pager = -1, was_interrupted;

// Ctrl-C reaches the pager too, which keeps the terminal. So this process stays, and only the
// output ends: it goes on into a pipe that nobody reads.
static void cut_off(int number)
{
    int saved = errno, ends[2];
    if (to_pager >= 0 && pipe(ends) == 0) {
        dup2(ends[1], to_pager);
        close(ends[0]);
        close(ends[1]);
        was_interrupted = true;
    }
    errno = saved;
}

static bool spawn(const char *command, int input, pid_t *child)
{
    // The variable may hold options, so the shell splits it.
    char *by_shell[] = {"/bin/sh", "-c", (char *)command, NULL}, *less[] = {"less", NULL};
    char **arguments = command ? by_shell : less;
    SCOPED(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    return posix_spawnp(child, arguments[0], &actions, NULL, arguments, environ) == 0;
}

Error *pager_start(Pager *pager, bool is_wanted)
{
    *pager = (Pager){output_for(stdout)};
    const char *command = getenv("PAGER");
    if (!is_wanted || !isatty(STDOUT_FILENO) || (command && !*command))
        return NULL;
    TRY(set_up_less());
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot make a pipe for the pager");
    AUTO_CLOSE int input = ends[0];
    FILE *stream = fdopen(ends[1], "w");
    if (!stream) {
        close(ends[1]);
        return error_no_memory();
    }
    if (!spawn(command, input, &pager->child)) {
        pager->child = 0;
        fclose(stream);
        return NULL;
    }
    to_pager = ends[1];
    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = cut_off, .sa_flags = SA_RESTART}, NULL);
    pager->out.stream = stream;
    return NULL;
}

Error *pager_finish(Pager *pager)
{
    if (!pager->child)
        return NULL;
    to_pager = -1;
    fclose(TAKE(pager->out.stream));
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pager->child, &status, 0));
    pager->child = 0;
    if (WIFEXITED(status) &&
        (WEXITSTATUS(status) == STATUS_NOT_FOUND || WEXITSTATUS(status) == STATUS_CANNOT_RUN))
        return error_new("the pager could not be run; set PAGER to another, or use --no-pager");
    if (was_interrupted)
        output_message("the output ended early, at Ctrl-C");
    return NULL;
}
