#include "cmd/site.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/file.h"
#include "formats/trace/format.h"
#include "formats/web/page.h"
#include "formats/web/selection.h"

#define DATA_FOLDER "data/"

typedef struct {
    const char *path;   // NULL for none
    struct stat status; // zeroed for standard input or a URL
} ReadFile;

struct Site {
    InputOptions *options;
    Syntax syntax;
    pthread_mutex_t lock; // answering changes the profile
    Input whole;
    ReadFile trace, base;
};

static ReadFile note_file(const char *path)
{
    ReadFile file = {path};
    if (path && strcmp(path, "-") != 0 && stat(path, &file.status) != 0)
        file.status = (struct stat){0};
    return file;
}

void site_release(Site **pointer)
{
    Site *site = TAKE(*pointer);
    if (site)
        input_free(&site->whole);
    free(site);
}

Error *site_open(InputOptions *options, Syntax syntax, Site **result)
{
    SCOPED(site_release) Site *site = NULL;
    TRY(ALLOCATE(&site, 1));
    *site = (Site){options, syntax, PTHREAD_MUTEX_INITIALIZER};
    if (!options->replay.held_files)
        site->trace = note_file(options->path ? options->path : TRACE_DEFAULT_PATH);
    site->base = note_file(options->base_path);
    options->replay.times = TIMES_IN_STEPS;
    options->replay.with_events = true;
    TRY(input_load(&site->whole, options, NAMES_LINES_AND_CODE));
    *result = TAKE(site);
    return NULL;
}

static WebSource source_of(const Site *site, Input *input)
{
    return (WebSource){
        .profile = &input->profile,
        .filter = &site->options->filter,
        .metric = (uint32_t)(input->slice.metric - input->profile.metrics.items),
        .annotate = {ANNOTATE_BOTH, site->syntax, &site->options->replay.search},
    };
}

static Error *check_unchanged(const ReadFile *file)
{
    // The files of a folder never change, and the options keep to those that were read.
    if (!file->path || S_ISDIR(file->status.st_mode))
        return NULL;
    if (!S_ISREG(file->status.st_mode))
        return error_with_code(
            EINVAL, "%s cannot be read again for a range of time; serve a file, or use --time",
            strcmp(file->path, "-") == 0 ? "standard input" : file->path);
    struct stat then = file->status, now = note_file(file->path).status;
    if (now.st_dev == then.st_dev && now.st_ino == then.st_ino && now.st_size == then.st_size &&
        file_modified_ns(&now) == file_modified_ns(&then))
        return NULL;
    return error_with_code(EINVAL, "%s has changed since it was read; start dprof serve again",
                           file->path);
}

static Error *check_files(const Site *site)
{
    TRY(check_unchanged(&site->trace));
    return check_unchanged(&site->base);
}

static Error *choose_time(const Site *site, const char *range, ReplayOptions *replay)
{
    if (replay->moments.since)
        return error_with_code(EINVAL, "this metric cannot have a range of time with --since; "
                                       "clear the range, or leave that option out");
    if (site->options->base_time.text)
        return error_with_code(EINVAL, "this metric cannot have a range of time with --base-time; "
                                       "clear the range, or leave that option out");
    const Stretch *whole = &site->whole.profile.stretch;
    replay->moments = (MomentNames){0};
    replay->clock = (TimeRange){0};
    replay->time = (TimeRange){whole->from.time, whole->to.is_set ? whole->to.time : 0};
    return web_narrow_range(range, &replay->time);
}

static Error *read_stretch(const Site *site, const char *range, Input *stretch)
{
    InputOptions options = *site->options;
    TRY(choose_time(site, range, &options.replay));
    options.replay.with_events = false;
    options.hides_progress = true;
    TRY(check_files(site));
    TRY(input_load(stretch, &options, NAMES_AND_LINES));
    TRY(check_files(site));
    // The page knows its functions again by their labels, and its patterns hold them.
    return profile_label_as_in(&stretch->profile, &site->whole.profile);
}

static Error *answer_data(Site *site, const char *name, const HttpRequest *request, Buffer *answer)
{
    AUTO_VECTOR VECTOR(WebParameter) parameters = {0};
    VECTOR_EACH (parameter, &request->parameters)
        TRY(vector_push(&parameters, (WebParameter){parameter->name, parameter->value}));
    TRY(vector_push(&parameters, (WebParameter){0}));
    const char *range = strcmp(name, "profile") == 0 ? http_parameter(request, "time") : NULL;
    SCOPED(input_free) Input stretch = {0};
    if (range)
        TRY(read_stretch(site, range, &stretch));
    WebSource source = source_of(site, range ? &stretch : &site->whole);
    return web_answer(&source, name, parameters.items, answer);
}

Error *site_answer(Site *site, const char *path, const HttpRequest *request, HttpResponse *response)
{
    if (!*path) {
        response->type = "text/html; charset=utf-8";
        web_put_page(&response->body);
        web_put_policy(&response->policy);
        return NULL;
    }
    if (strncmp(path, DATA_FOLDER, strlen(DATA_FOLDER)) != 0)
        return error_with_code(ENOENT, "there is no such page; use the URL that dprof printed");
    response->type = "application/octet-stream";
    pthread_mutex_lock(&site->lock);
    Error *error = answer_data(site, path + strlen(DATA_FOLDER), request, &response->body);
    pthread_mutex_unlock(&site->lock);
    return error;
}
