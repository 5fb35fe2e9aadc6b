#include "formats/flame/flame.h"

#include <strings.h>

#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "formats/web/page.h"

typedef enum { FORMAT_BY_NAME = -1, FORMAT_SVG, FORMAT_HTML } FlameFormat;

static const char *const format_names[] = {"svg", "html", NULL};

typedef struct {
    InputOptions input;
    FlameOptions flame;
    const char *path;
    FlameFormat format;
    bool without_code;
} FlameCommandOptions;

typedef struct {
    Input *input;
    const FlameOptions *options;
} FlameJob;

static Error *write_flame(FILE *stream, const void *context)
{
    const FlameJob *job = context;
    return flame_write(stream, &job->input->profile, &job->input->slice, job->options);
}

static Error *check_widths(const Slice *slice)
{
    if (!slice->profile->recording.format)
        return NULL;
    VECTOR_EACH (node, &slice->nodes)
        if (node->self < 0)
            return error_new("some stacks have a negative %s, which a flame graph cannot show; use "
                             "'dprof report' or 'dprof graph', or compare two profiles with --base",
                             profile_text(slice->profile, slice->metric->name));
    return NULL;
}

static Error *make_svg(FlameCommandOptions *options)
{
    const char *path = options->path ? options->path : "flame.svg";
    options->flame.width = options->flame.width ? options->flame.width : FLAME_DEFAULT_WIDTH;
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_ONLY));
    TRY(check_widths(&input.slice));
    TRY(output_to_file(path, write_flame, &(FlameJob){&input, &options->flame}));
    if (strcmp(path, "-") != 0)
        output_message("wrote SVG to %s; open it in a browser to zoom and search", path);
    return output_caveats(&input.slice);
}

static Error *write_page(FILE *stream, const void *source)
{
    return web_write_file(stream, source);
}

static Error *make_page(FlameCommandOptions *options)
{
    const FlameOptions *flame = &options->flame;
    if (flame->width || flame->min_percent >= 0)
        return error_with_code(ERROR_USAGE,
                               "--%s is for SVG, as the page fills its window and holds every "
                               "frame; leave it out",
                               flame->width ? "width" : "min-percent");
    const char *path = options->path ? options->path : "flame.html";
    options->input.replay.times = TIMES_IN_STEPS;
    options->input.replay.with_events = true;
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input,
                   options->without_code ? NAMES_ONLY : NAMES_LINES_AND_CODE));
    TRY(check_widths(&input.slice));
    WebSource source = {
        .profile = &input.profile,
        .filter = &options->input.filter,
        .metric = (uint32_t)(input.slice.metric - input.profile.metrics.items),
        .options = {flame->title, flame->inverted},
        .annotate = {.search = &options->input.replay.search},
        .without_code = options->without_code,
    };
    TRY(output_to_file(path, write_page, &source));
    if (strcmp(path, "-") != 0)
        output_message(
            "wrote HTML to %s; open it in a browser%s", path,
            options->without_code ? "" : ". It may hold source code, which --no-code leaves out");
    return output_caveats(&input.slice);
}

static bool is_named_as_page(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && (strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0);
}

static Error *check_ending(const char *path)
{
    static const char *const others[] = {".png", ".pdf",  ".jpg", ".jpeg",
                                         ".gif", ".webp", ".ps",  ".eps"};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < COUNT_OF(others); i++)
        if (strcasecmp(ending, others[i]) == 0)
            return error_with_code(ERROR_USAGE,
                                   "flame writes SVG or HTML, and not %s; write a .svg file, and "
                                   "convert it, as with rsvg-convert",
                                   ending + 1);
    return NULL;
}

static Error *run(void *parsed, char **arguments, int *status)
{
    FlameCommandOptions *options = parsed;
    if (options->format == FORMAT_BY_NAME)
        TRY(check_ending(options->path));
    bool is_page = options->format == FORMAT_BY_NAME ? is_named_as_page(options->path)
                                                     : options->format == FORMAT_HTML;
    return is_page ? make_page(options) : make_svg(options);
}

static const Option own_options[] = {
    {"output", 'o', "FILE", "where to write (default: flame.svg; - is stdout)", option_text,
     offsetof(FlameCommandOptions, path)},
    {"format", 0, "FORMAT", "svg or html (default: html if FILE ends in .html)", option_choice,
     offsetof(FlameCommandOptions, format), .choices = format_names},
    {"no-code", 0, NULL, "leave source and machine code out of the HTML", option_flag,
     offsetof(FlameCommandOptions, without_code)},
    {"inverted", 0, NULL, "start from where the cost is and show the callers", option_flag,
     offsetof(FlameCommandOptions, flame.inverted)},
    {"icicle", 0, NULL, "draw the SVG from the top down", option_flag,
     offsetof(FlameCommandOptions, flame.icicle)},
    {"title", 0, "TEXT", "the heading (default: the recorded command)", option_text,
     offsetof(FlameCommandOptions, flame.title)},
    {"width", 0, "PIXELS", "the SVG's width (default: 1200)", option_whole,
     offsetof(FlameCommandOptions, flame.width), .lowest = FLAME_LEAST_WIDTH,
     .highest = FLAME_MOST_WIDTH},
    {"min-percent", 0, "PERCENT", "leave frames below PERCENT out of the SVG (default: automatic)",
     option_percent, offsetof(FlameCommandOptions, flame.min_percent), .highest = 100},
    {0},
};

const Command flame_command = {
    .name = "flame",
    .summary = "draw a flame graph",
    .description = "Draws the selected stacks as one self-contained SVG file. A frame is as wide\n"
                   "as its cost and stands on its caller. In a browser, click a frame to zoom,\n"
                   "press / to search and Escape to go back. With -o FILE.html, it writes the\n"
                   "whole page of 'dprof serve' as one file: every metric, tables and timelines.",
    .examples = "  dprof flame\n"
                "  dprof flame -o profile.html\n"
                "  dprof flame --inverted --icicle -o callers.svg\n"
                "  dprof flame --focus parse --by thread --title 'The parser'",
    .groups = {{"Options", own_options}, {NULL, stack_options}, INPUT_OPTION_GROUPS},
    .defaults = &(const FlameCommandOptions){.flame.min_percent = FLAME_MIN_AUTOMATIC,
                                             .format = FORMAT_BY_NAME},
    .options_size = sizeof(FlameCommandOptions),
    .run = run,
    .release = input_options_release,
};
