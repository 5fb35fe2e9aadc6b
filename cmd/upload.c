#include "cmd/agent/attempt.h"
#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "cmd/settings.h"

enum { LONGEST_WAIT_S = 60 };

typedef struct {
    InputOptions input;
    DestinationOptions to;
    uint64_t retries;
    bool is_now, is_dry;
} UploadOptions;

static Error *send_with_retries(const Destinations *all, const Destination *to, Parcel *parcel,
                                uint64_t retries)
{
    for (unsigned failures = 1;; failures++) {
        Setback setback;
        Error *error = attempt_send(to, parcel, all->timeout, &setback);
        if (!error || !setback.may_pass || failures > retries)
            return error;
        uint64_t wait = attempt_wait(failures, setback);
        ShortText shown = units_format(UNIT_NANOSECONDS, (int64_t)wait);
        if (wait > LONGEST_WAIT_S * NS_PER_SECOND)
            return error_wrap(error, "asked to come back in %s", shown.text);
        output_message("trying again in %s: %s", shown.text, error_message(error));
        error_free(error);
        struct timespec span = timespec_of(wait);
        nanosleep(&span, NULL);
    }
}

static Error *send_to(const Destinations *all, const Destination *to, const Upload *upload,
                      uint64_t retries)
{
    SCOPED(parcels_free) Parcels parcels = {0};
    TRY(destinations_encode(all, to, upload, &parcels));
    if (!parcels.count)
        return error_new("%s takes CPU time, and not a count of samples alone; send a profile "
                         "that has it",
                         to->name);
    size_t size = 0;
    for (size_t i = 0; i < parcels.count; i++) {
        Error *error = send_with_retries(all, to, &parcels.items[i], retries);
        TRY(i ? error_wrap(error, "sent only %zu of %zu profiles", i, parcels.count) : error);
        size += buffer_size(&parcels.items[i].body);
    }
    output_message("sent %zu profile%s, %s, to %s", parcels.count, units_plural(parcels.count),
                   units_format(UNIT_BYTES, (int64_t)size).text, to->name);
    return NULL;
}

static Error *choose_kinds(const Input *input, bool has_metric, Upload *upload)
{
    const Profile *profile = &input->profile;
    ProfileKind chosen = metric_kind(profile, input->slice.metric);
    bool is_wanted[KIND_COUNT + 1] = {0}, has_any = false;
    SCOPED(buffer_free) Buffer others = {0};
    VECTOR_EACH (metric, &profile->metrics) {
        ProfileKind kind = metric_kind(profile, metric);
        is_wanted[kind] = !has_metric || kind == chosen;
        has_any |= is_wanted[kind] && kind != KIND_COUNT;
        if (kind == KIND_COUNT && (!has_metric || metric == input->slice.metric))
            buffer_put_format(&others, "%s%s", buffer_size(&others) ? ", " : "",
                              profile_text(profile, metric->name));
    }
    if (!has_any)
        return error_new("the services have no place for %s; send CPU time, wall time or the heap",
                         buffer_text(&others));
    if (buffer_size(&others))
        output_message("left out, as the services have no place for them: %s",
                       buffer_text(&others));
    upload->without_cpu = !is_wanted[KIND_CPU];
    upload->without_wall = !is_wanted[KIND_WALL];
    upload->without_allocations = !is_wanted[KIND_ALLOCATIONS];
    upload->without_live_heap = !is_wanted[KIND_LIVE_HEAP];
    return NULL;
}

static void choose_time(const Profile *profile, bool is_now, Upload *upload)
{
    const Stretch *stretch = &profile->stretch;
    uint64_t whole = profile->recording.duration_ns, start = profile->recording.start_unix_ns;
    uint64_t to = stretch->to.is_set ? SMALLER(stretch->to.time, whole) : whole;
    uint64_t length = to - (stretch->from.is_set ? SMALLER(stretch->from.time, to) : 0);
    upload->end_unix_ns = is_now || !start ? clock_ns(CLOCK_REALTIME) : start + to;
    upload->start_unix_ns = upload->end_unix_ns - SMALLER(length, upload->end_unix_ns);
}

static Error *show_config(const Destinations *all)
{
    SCOPED(buffer_free) Buffer text = {0};
    destinations_describe(all, &text);
    fputs(buffer_text(&text), stdout);
    return buffer_check(&text);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    UploadOptions *options = parsed;
    if (arguments[0] && options->input.path)
        return error_with_code(ERROR_USAGE, "two files are named; give FILE or -i, and not both");
    if (arguments[0])
        options->input.path = arguments[0];
    SCOPED(destinations_free) Destinations all = {0};
    *status = STATUS_USAGE;
    TRY(destinations_init(&all, &options->to, true));
    *status = 0;
    if (options->is_dry)
        return show_config(&all);

    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_AND_LINES));
    Upload upload = {&input.profile, .filter = &options->input.filter};
    TRY(choose_kinds(&input, options->input.metric, &upload));
    choose_time(&input.profile, options->is_now, &upload);
    TRY(output_caveats(&input.slice));
    for (size_t i = 0; i < all.count; i++) {
        Error *error = send_to(&all, &all.items[i], &upload, options->retries);
        if (error) {
            output_error(error);
            error_free(error);
            *status = STATUS_FAILURE;
        }
    }
    return NULL;
}

static Error *complete(void *options, ParsedLine *line)
{
    TRY(settings_read_variables(line));
    VECTOR_EACH (complaint, &line->complaints)
        output_message("%s", *complaint);
    if (line->complaints.count)
        return error_new(
            "nothing is sent, as it might go to the wrong place; correct the variable");
    destination_options_rank(&((UploadOptions *)options)->to, line);
    return NULL;
}

static void release(void *parsed)
{
    UploadOptions *options = parsed;
    input_options_release(&options->input);
    destination_options_free(&options->to);
}

#define FIELD(member) offsetof(UploadOptions, member)

static const Option own_options[] = {
    {"now", 0, NULL, "date the profile as if it had just ended", option_flag, FIELD(is_now)},
    {"retries", 0, "N", "how often to try again after a fault that may pass (default: 3)",
     option_whole, FIELD(retries), .highest = 1000},
    {"dry-run", 0, NULL, "print the destinations and tags, and send nothing", option_flag,
     FIELD(is_dry)},
    {0},
};

const Command upload_command = {
    .name = "upload",
    .summary = "send a profile to Datadog or Pyroscope",
    .arguments = "[FILE]",
    .description = "Sends the CPU time, wall time and heap of a trace or a pprof file (default:\n"
                   "dprof.data) to Datadog, Pyroscope or both. Where neither is named, it goes to\n"
                   "the Datadog agent at localhost:8126. The manual lists the variables.",
    .examples = "  dprof upload -S shop -E prod\n"
                "  dprof upload --pyroscope http://localhost:4040 -S shop --now cpu.pb.gz\n"
                "  DD_API_KEY=... dprof upload --agentless true --site datadoghq.eu -S shop",
    .most_arguments = 1,
    .groups = {{"Options", own_options},
               {"Tags", tag_options, FIELD(to)},
               {"Destinations", destination_options, FIELD(to)},
               ONE_TRACE_OPTION_GROUPS},
    .defaults = &(const UploadOptions){.retries = 3},
    .options_size = sizeof(UploadOptions),
    .complete = complete,
    .run = run,
    .release = release,
};
