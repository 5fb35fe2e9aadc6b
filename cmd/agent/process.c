#include "cmd/agent/process.h"

#include <ctype.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "cmd/agent/log.h"

enum { LEAST_NICE = -20, MOST_NICE = 19, BITS_PER_DIGIT = 4 };

static Error *parse_nice(const Option *option, const char *text, void *field)
{
    char *end;
    long nice = strtol(text, &end, 10);
    if (end == text || *end || nice < LEAST_NICE || nice > MOST_NICE)
        return error_new("'%s' is not a whole number from %d to %d", text, LEAST_NICE, MOST_NICE);
    ProcessOptions *options = field;
    options->has_nice = true;
    options->nice = (int)nice;
    return NULL;
}

// Commas may divide it, as they do in /proc.
static bool read_mask(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    size_t cpu = 0;
    for (size_t i = strlen(text); i--;) {
        if (text[i] == ',' && cpu && cpu % 32 == 0)
            continue;
        if (!isxdigit((unsigned char)text[i]) || cpu >= CPU_SETSIZE)
            return false;
        unsigned long digit = strtoul((char[]){text[i], 0}, NULL, 16);
        for (int bit = 0; bit < BITS_PER_DIGIT; bit++, cpu++)
            if (digit >> bit & 1)
                CPU_SET(cpu, cpus);
    }
    return CPU_COUNT(cpus) > 0;
}

static Error *parse_mask(const Option *option, const char *text, void *field)
{
    cpu_set_t cpus;
    if (!read_mask(text, &cpus))
        return error_new("'%s' is not a mask of CPUs; write one like 0x6, for CPUs 1 and 2", text);
    return option_text(option, text, field);
}

const Option process_options[] = {
    {"switch-user", 0, "USER", "run the command as this user; needs root", option_text,
     offsetof(ProcessOptions, user), .variable = "DD_PROFILING_SWITCH_USER"},
    {"nice", 0, "N", "the niceness of the agent's own work", parse_nice,
     .variable = "DD_PROFILING_NICE"},
    {"cpu-affinity", 0, "HEX", "the CPUs for the agent's own work, as a mask", parse_mask,
     offsetof(ProcessOptions, cpu_mask), .variable = "DD_PROFILING_CPU_AFFINITY"},
    {0},
};

static const struct passwd *find_user(const char *name)
{
    const struct passwd *user = getpwnam(name);
    if (user)
        return user;
    uint64_t id;
    Error *error = units_parse_whole(name, 0, UINT32_MAX - 1, &id);
    user = error ? NULL : getpwuid((uid_t)id);
    error_free(error);
    return user;
}

Error *process_switch_user(const ProcessOptions *options)
{
    if (!options->user)
        return NULL;
    const struct passwd *user = find_user(options->user);
    if (!user)
        return error_new("there is no user '%s' to run the command as; check --switch-user and "
                         "DD_PROFILING_SWITCH_USER",
                         options->user);
    uid_t uid = user->pw_uid;
    gid_t gid = user->pw_gid;
    if (uid == getuid() && uid == geteuid())
        return NULL;
    if (initgroups(user->pw_name, gid) != 0 || setresgid(gid, gid, gid) != 0 ||
        setresuid(uid, uid, uid) != 0)
        return error_new("cannot run the command as %s: %s; start the agent as root", options->user,
                         strerror(errno));
    return NULL;
}

void process_step_aside(const ProcessOptions *options)
{
    if (options->has_nice && setpriority(PRIO_PROCESS, 0, options->nice) != 0)
        log_message(LEVEL_WARNING, "--nice %d is not honoured: %s; only root may raise a priority",
                    options->nice, strerror(errno));
    cpu_set_t cpus;
    if (options->cpu_mask && read_mask(options->cpu_mask, &cpus) &&
        sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        log_message(LEVEL_WARNING,
                    "--cpu-affinity %s is not honoured: none of those CPUs may be used; see "
                    "Cpus_allowed in /proc/self/status",
                    options->cpu_mask);
}
