#include "formats/import/importers.h"

#include "formats/import/folded.h"
#include "formats/import/gperftools.h"
#include "formats/import/lines.h"
#include "formats/import/perf_script.h"
#include "formats/import/pprof.h"

// In the order of asking: those with the surest signs come first.
static const Importer *const importers[] = {
    &GPERFTOOLS_CPU_IMPORTER, &PPROF_IMPORTER,  &GPERFTOOLS_HEAP_IMPORTER,
    &PERF_SCRIPT_IMPORTER,    &FOLDED_IMPORTER, NULL,
};

static Error *explain_foreign(const char *name, Bytes input)
{
    static const char web_page[] =
        "a web page; a Go service has its profiles below /debug/pprof/, such as heap";
    static const struct {
        const char *magic, *what;
    } kinds[] = {
        {"PERFILE2", "a perf.data file; read it with 'perf script | dprof report -i -'"},
        {"<html", web_page},
        {"<!DOCTYPE html", web_page},
        {"<!doctype html", web_page},
        {"goroutine profile:", "Go's text for people; fetch the profile without debug=1"},
        {"--- mutex:", "Go's text for people; fetch the profile without debug=1"},
        {"--- contention:", "Go's text for people; fetch the profile without debug=1"},
        {"\177ELF", "a program, not a trace; profile it with 'dprof record -- PROGRAM'"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t size = strlen(kinds[i].magic);
        if (input.size >= size && memcmp(input.data, kinds[i].magic, size) == 0)
            return error_new("%s is %s", name, kinds[i].what);
    }
    return error_new("%s is not a dprof trace, nor a profile in a format that dprof-formats(7) "
                     "lists; make a trace with 'dprof record'",
                     name);
}

static Error *check_times(const Import *import)
{
    const ReplayOptions *options = import->options;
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
    const Importer *const *importer = importers;
    while (*importer && !(*importer)->recognises(input))
        importer++;
    if (!*importer)
        return explain_foreign(import->name, input);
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
