// Other tools' files. An input is a byte that picks the view, and then the file.
#include "formats/import/folded.h"
#include "formats/import/gperftools.h"
#include "formats/import/importers.h"
#include "formats/import/perf_script.h"
#include "formats/import/pprof.h"
#include "tests/fuzz/fuzz.h"

// Any bytes at all, so also the layers of compression, and a trace's chunks.
Error *fuzz_file(Bytes bytes)
{
    Cursor input = cursor_over(bytes);
    uint8_t view = cursor_u8(&input);
    fuzz_fill_file(cursor_rest(&input));
    return fuzz_view(view, FUZZ_FILE);
}

static Error *read_as(const Importer *importer, Bytes bytes)
{
    if (bytes.size < 2 || !importer->recognises((Bytes){bytes.data + 1, bytes.size - 1}))
        return NULL;
    // First where it lies, since a command's buffer has room to spare, which hides an overrun.
    SCOPED(profile_free) Profile profile = {0};
    TRY(profile_init(&profile));
    static const ObjectSearch usual_places;
    ImportOptions options = {.search = &usual_places, .with_lines = true};
    SCOPED(import_free) Import import = {&profile, &options, "input"};
    TRY(importers_read(&import, (Bytes){bytes.data + 1, bytes.size - 1}));
    return fuzz_file(bytes);
}

Error *fuzz_pprof(Bytes input)
{
    return read_as(&PPROF_IMPORTER, input);
}

Error *fuzz_gperftools(Bytes input)
{
    TRY(read_as(&GPERFTOOLS_CPU_IMPORTER, input));
    return read_as(&GPERFTOOLS_HEAP_IMPORTER, input);
}

Error *fuzz_folded(Bytes input)
{
    return read_as(&FOLDED_IMPORTER, input);
}

Error *fuzz_perf_script(Bytes input)
{
    return read_as(&PERF_SCRIPT_IMPORTER, input);
}
