#include "cmd/site.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

#include "formats/trace/format.h"
#include "formats/web/page.h"
#include "formats/web/selection.h"

#define DATA_FOLDER "data/"

struct Site {
    InputOptions *options;
    Syntax syntax;
    pthread_mutex_t lock; // answering changes the profile
    Input whole;
};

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

static Error *check_rereadable(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return NULL;
    return error_with_code(
        EINVAL, "%s cannot be read again for a range of time; serve a file, or use --time",
        strcmp(path, "-") == 0 ? "standard input" : path);
}

static Error *read_stretch(const Site *site, const char *range, Input *stretch)
{
    InputOptions options = *site->options;
    const char *path = options.path ? options.path : TRACE_DEFAULT_PATH;
    TRY(web_blame_request(units_parse_range(range, &options.replay.time)));
    TRY(check_rereadable(path));
    if (options.base_path)
        TRY(check_rereadable(options.base_path));
    options.replay.moments.range = NULL;
    options.replay.with_events = false;
    options.hides_progress = true;
    TRY(input_load(stretch, &options, NAMES_AND_LINES));
    if (stretch->profile.recording.start_unix_ns != site->whole.profile.recording.start_unix_ns)
        return error_with_code(EINVAL, "%s now holds another recording; start dprof serve again",
                               path);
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
