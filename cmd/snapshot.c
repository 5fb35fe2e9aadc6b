#include "base/clock_time.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/meeting.h"
#include "cmd/command.h"
#include "cmd/output.h"

typedef struct {
    bool quiet;
} SnapshotOptions;

static Error *print_next_step(const MeetingAnswer *answer)
{
    if (!*answer->trace_path) {
        output_message("took the snapshot '%s'", answer->label);
        return NULL;
    }
    SCOPED(buffer_free) Buffer next = {0};
    text_quote_for_shell(&next, answer->trace_path);
    if (answer->has_heap) {
        buffer_put_text(&next, " --at ");
        text_quote_for_shell(&next, answer->label);
    }
    output_message("took the snapshot '%s'; next: dprof report -i %s", answer->label,
                   buffer_text(&next));
    return buffer_check(&next);
}

// --at and --time must be able to tell it from a time, and from the Nth use of another label.
static Error *check_label(const char *label)
{
    const char *sign = strrchr(label, '#');
    bool is_numbered = sign && sign[1] && !sign[1 + strspn(sign + 1, "0123456789")];
    if (strcmp(label, "peak") != 0 && !strspn(label, "0123456789.-") && !is_numbered &&
        !(*label && clock_time_is_meant(label)))
        return NULL;
    return error_with_code(ERROR_USAGE,
                           "--at and --time would take '%s' for another moment; use a label that "
                           "starts with a letter, such as 'warm' or 'round1'",
                           label);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    const SnapshotOptions *options = parsed;
    uint64_t pid;
    Error *error = error_wrap(units_parse_whole(arguments[0], 1, INT32_MAX, &pid), "PID");
    if (error) {
        *status = STATUS_USAGE;
        return error;
    }
    const char *label = arguments[1] ? arguments[1] : "";
    TRY(check_label(label));
    MeetingAnswer answer;
    TRY(meeting_ask_for_snapshot((uint32_t)pid, label, &answer));
    if (*answer.failure)
        return error_new("%s", answer.failure);
    return options->quiet ? NULL : print_next_step(&answer);
}

static const Option own_options[] = {
    {"quiet", 'q', NULL, "print nothing but errors", option_flag, offsetof(SnapshotOptions, quiet)},
    {0},
};

const Command snapshot_command = {
    .name = "snapshot",
    .summary = "name this moment in a running recording",
    .arguments = "PID [LABEL]",
    .least_arguments = 1,
    .most_arguments = 2,
    .description =
        "Marks this moment in the recording of a process, and returns once the trace can\n"
        "be read up to it. PID is that of any recorded process, or of the recorder.",
    .examples = "  dprof snapshot $(pidof server) warm\n"
                "  dprof snapshot $(pidof server) loaded\n"
                "  dprof report --since warm --at loaded",
    .groups = {{"Options", own_options}},
    .defaults = &(const SnapshotOptions){0},
    .options_size = sizeof(SnapshotOptions),
    .run = run,
};
