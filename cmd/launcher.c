#include "cmd/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/place.h"

// NULL if it is empty.
static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && value[strspn(value, " :")] ? value + strspn(value, " :") : NULL;
}

static Error *write_redirect(Launcher *launcher, const char *url)
{
    const char *parent = setting("TMPDIR") ? setting("TMPDIR") : "/tmp";
    AUTO_FREE char *folder = NULL;
    TRY(memory_format(&folder, "%s/dprof-XXXXXX", parent));
    if (!mkdtemp(folder))
        return error_from_errno(errno, "cannot make a folder in %s", parent);
    launcher->folder = TAKE(folder);
    AUTO_CLOSE int own = -1;
    TRY(error_wrap(folder_open(launcher->folder, FOLDER_PRIVATE, &own), "cannot use %s", parent));
    TRY(memory_format(&launcher->file, "%s/open.html", launcher->folder));
    AUTO_CLOSE int fd =
        openat(own, path_base_name(launcher->file), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || dprintf(fd,
                          "<!DOCTYPE html>\n<title>dprof</title>\n"
                          "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n"
                          "<a href=\"%s\">Open the profile</a>\n",
                          url, url) < 0)
        return error_from_errno(errno, "cannot write %s", launcher->file);
    return NULL;
}

// In a session of its own, so that Ctrl-C here does not end a browser that has other windows.
static Error *spawn_detached(char *const *words, pid_t *child)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    int code = 0;
    for (int fd = 0; fd <= STDERR_FILENO && !code; fd++)
        code = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    if (!code)
        code = posix_spawnp(child, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code ? error_from_errno(code, "cannot run %s", words[0]) : NULL;
}

Error *launcher_open(Launcher *launcher, const char *url)
{
    const char *command = setting("BROWSER");
    if (!command && !setting("DISPLAY") && !setting("WAYLAND_DISPLAY"))
        return NULL;
    TRY(write_redirect(launcher, url));
    TRY(memory_format(&launcher->command, "%s", command ? command : "xdg-open"));
    // By custom it is a list with colons, in whose commands %s stands for the page.
    *strchrnul(launcher->command, ':') = '\0';
    AUTO_VECTOR VECTOR(char *) words = {0};
    bool has_page = false;
    for (char *rest = launcher->command, *word; (word = strtok_r(rest, " ", &rest));) {
        bool is_page = words.count && strcmp(word, "%s") == 0;
        has_page |= is_page;
        TRY(vector_push(&words, is_page ? launcher->file : word));
    }
    if (!has_page)
        TRY(vector_push(&words, launcher->file));
    TRY(vector_push(&words, NULL));
    return spawn_detached(words.items, &launcher->child);
}

Error *launcher_check(Launcher *launcher)
{
    int status;
    if (!launcher->child || waitpid(launcher->child, &status, WNOHANG) <= 0)
        return NULL;
    launcher->child = 0;
    return WIFEXITED(status) && WEXITSTATUS(status)
               ? error_new("%s ended with status %d", launcher->command, WEXITSTATUS(status))
               : NULL;
}

void launcher_close(Launcher *launcher)
{
    if (launcher->file)
        unlink(launcher->file);
    if (launcher->folder)
        rmdir(launcher->folder);
    free(launcher->file);
    free(launcher->folder);
    free(launcher->command);
    *launcher = (Launcher){0};
}
