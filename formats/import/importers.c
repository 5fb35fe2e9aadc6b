#include "formats/import/importers.h"

#include "base/clock_time.h"
#include "formats/import/folded.h"
#include "formats/import/foreign.h"
#include "formats/import/gperftools.h"
#include "formats/import/lines.h"
#include "formats/import/perf_script.h"
#include "formats/import/pprof.h"

// In the order of asking: those with the surest signs come first.
static const Importer *const importers[] = {
    &GPERFTOOLS_CPU_IMPORTER, &PPROF_IMPORTER,  &GPERFTOOLS_HEAP_IMPORTER,
    &PERF_SCRIPT_IMPORTER,    &FOLDED_IMPORTER, NULL,
};

static Error *check_times(const Import *import)
{
    const ImportOptions *options = import->options;
    if (options->by_clock ||
        (options->moments.range && clock_time_is_meant(options->moments.range)))
        return error_new("%s does not tell the time of day of its samples; choose by the clock "
                         "only in a trace or a folder of them",
                         import->name);
    if (moments_are_named(&options->moments))
        return error_new("%s has no snapshots or moments; leave out %s", import->name,
                         options->moments.since ? "--since"
                         : options->moments.at  ? "--at"
                                                : "--time");
    if ((options->time.from || options->time.to) && !import->has_times)
        return error_new(NO_TIMES_MESSAGE "; leave out --time", import->name);
    return NULL;
}

Error *importers_read(Import *import, Bytes input)
{
    SCOPED(buffer_free) Buffer decoded = {0};
    TRY(error_wrap(lines_decode(&input, &decoded), "%s", import->name));
    TRY(foreign_check(import->name, input));
    const Importer *const *importer = importers;
    while (*importer && !(*importer)->recognises(input))
        importer++;
    if (!*importer)
        return foreign_explain(import->name, input);
    Profile *profile = import->profile;
    TRY(strings_add(&profile->strings, import->name, &profile->recording.path));
    TRY(strings_add(&profile->strings, (*importer)->format, &profile->recording.format));
    profile->recording.complete = true;
    TRY((*importer)->read(import, input));
    profile->recording.lacks_times = !import->has_times;
    TRY(check_times(import));
    profile_drop_stack_index(profile);
    return profile_label_functions(profile);
}
