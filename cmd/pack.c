#include "replay/pack.h"

#include <sys/stat.h>

#include "capture/destination.h"
#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "formats/import/download.h"
#include "formats/trace/format.h"

typedef struct {
    InputOptions input;
    const char *path;
} PackOptions;

typedef struct {
    const char *path;
    int fd;
    PackSummary summary;
} PackJob;

static Error *pack(void *context, const ReplayOptions *replay, Profile *profile)
{
    PackJob *job = context;
    return replay_pack(job->path, replay, job->fd, profile, &job->summary);
}

static void print_summary(const char *path, const PackSummary *summary, const Profile *profile)
{
    VECTOR_EACH (note, &profile->notes)
        output_message("%s", profile_text(profile, note->text));
    char code[96] = "";
    if (summary->has_code)
        snprintf(code, sizeof code, ", their code and %zu source file%s", summary->source_count,
                 units_plural(summary->source_count));
    output_message("wrote %s to %s, with the names of %zu module%s%s",
                   units_format(UNIT_BYTES, (int64_t)summary->size).text,
                   strcmp(path, "-") == 0 ? "standard output" : path, summary->module_count,
                   units_plural(summary->module_count), code);
}

static bool is_unchanged(const char *path, const struct stat *before)
{
    struct stat now;
    return stat(path, &now) == 0 && now.st_dev == before->st_dev && now.st_ino == before->st_ino &&
           now.st_size == before->st_size;
}

static Error *run(void *parsed, char **arguments, int *status)
{
    PackOptions *options = parsed;
    const char *input = options->input.path ? options->input.path : TRACE_DEFAULT_PATH;
    if (download_is_meant(input))
        return error_new("only a trace in a file can be packed; 'dprof export-pprof' saves the "
                         "profile at a URL with its names");
    struct stat before;
    bool exists = strcmp(input, "-") != 0 && stat(input, &before) == 0;
    if (exists && S_ISDIR(before.st_mode))
        return error_new(
            "%s is a folder, and an agent's traces are packed already; name one trace with -i FILE",
            input);
    const char *output = options->path ? options->path : input;
    SCOPED(destination_close) Destination destination;
    TRY(destination_open(&destination, output));
    bool replaces_input = !options->path && exists;
    PackJob job = {input, destination.file.fd};
    SCOPED(profile_free) Profile profile = {0};
    TRY(input_read_with(&profile, &options->input, pack, &job));
    if (!options->path && !profile.recording.complete)
        return error_new(
            "%s is incomplete, and may still be being written; pack a copy with -o FILE", input);
    if (replaces_input && !is_unchanged(input, &before))
        return error_new("%s changed while it was being packed, and is left as it is; pack again",
                         input);
    // In place, the new file holds all of the old, and must not push an earlier trace out of .old.
    TRY(destination_commit(&destination, options->path != NULL));
    print_summary(output, &job.summary, &profile);
    return NULL;
}

static const Option own_options[] = {
    {"input", 'i', "FILE", "the trace to pack (default: dprof.data)", option_text,
     offsetof(PackOptions, input.path)},
    {"output", 'o', "FILE", "write a packed copy, and leave the trace as it is", option_text,
     offsetof(PackOptions, path)},
    {"with-code", 0, NULL, "add the binaries, debug files and sources, for annotate", option_flag,
     offsetof(PackOptions, input.replay.with_code)},
    {0},
};

const Command pack_command = {
    .name = "pack",
    .summary = "store the names in a trace, to read it on another machine",
    .description = "Stores the names, lines and inlined functions in the trace itself, so that it\n"
                   "reads the same on a machine that has none of the binaries.",
    .examples = "  dprof pack\n"
                "  dprof pack --with-code -o for-the-bug-report.data",
    .groups = {{"Options", own_options}, NAME_OPTION_GROUPS},
    .defaults = &(const PackOptions){.path = NULL},
    .options_size = sizeof(PackOptions),
    .run = run,
    .release = input_options_release,
};
