#include "tui/editor.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static Error *run_editor(App *app, const char *file, uint32_t line)
{
    // The variable may hold options, so the shell splits it; the file is only ever an argument.
    static char script[] = "exec ${EDITOR:-${VISUAL:-vi}} \"$@\"";
    AUTO_FREE char *position = NULL;
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&position, "+%u", line));
    TRY(memory_format(&path, "%s%s", *file == '/' ? "" : "./", file));
    char *arguments[] = {"sh", "-c", script, "sh", position, path, NULL};
    SCOPED(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(app->session->keyboard), STDIN_FILENO);
    screen_lend();
    pid_t child;
    int status = 0, code = posix_spawn(&child, "/bin/sh", &actions, NULL, arguments, environ);
    if (!code)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    screen_take_back();
    if (code || status)
        app_say(app, "the editor failed; set EDITOR to one that takes +LINE FILE");
    return NULL;
}

Error *editor_open(App *app)
{
    const View *view = app_view(app);
    const char *file = "";
    uint32_t line = 0;
    SCOPED(annotation_free) Annotation annotation = {0};
    if (!(view->type->source_line && view->type->source_line(view, &file, &line))) {
        AnnotateOptions options = app->session->annotate;
        options.mode = ANNOTATE_SOURCE;
        TRY(annotate(app->slice, app->function, &options, &annotation));
        if (annotation.rows.count) {
            file = annotation.rows.items[annotation.hottest_row].file;
            line = annotation.rows.items[annotation.hottest_row].line;
        }
    }
    if (!line)
        app_say(app,
                "this function has no line information; the Info view says what would give it");
    else if (access(file, R_OK) != 0)
        app_say(app, "%s was not found; name its folder with --source-dir", file);
    else
        return run_editor(app, file, line);
    return NULL;
}
