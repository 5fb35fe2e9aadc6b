// Perf maps and jitdumps. They are read as they grow, so the first byte tells how much comes at
// once.
#include "capture/jit_formats.h"
#include "tests/fuzz/fuzz.h"

static Error *read_growing(JitFormat *parse, Bytes file, size_t step, JitTable *table)
{
    JitParser parser = {0};
    for (size_t done = 0, end = 0, used; end < file.size; done += used) {
        end = SMALLER(end + step, file.size);
        TRY(parse(&parser, (Bytes){file.data + done, end - done}, FUZZ_NOW, table, &used));
        REQUIRE(used <= end - done);
    }
    return NULL;
}

static Error *read_both_ways(JitFormat *parse, Bytes bytes)
{
    Cursor input = cursor_over(bytes);
    size_t step = cursor_u8(&input) + 1u;
    Bytes file = cursor_rest(&input);
    SCOPED(jit_table_free) JitTable whole = {0}, grown = {0};
    TRY(read_growing(parse, file, file.size, &whole));
    TRY(read_growing(parse, file, step, &grown));
    REQUIRE(whole.functions.count == grown.functions.count);
    VECTOR_EACH (function, &whole.functions) {
        uint64_t last = function->start + function->size - 1;
        const JitFunction *found = jit_table_find(&grown, last, function->time);
        REQUIRE(found && last - found->start < found->size);
    }
    return NULL;
}

Error *fuzz_perf_map(Bytes input)
{
    return read_both_ways(jit_parse_perf_map, input);
}

Error *fuzz_jitdump(Bytes input)
{
    return read_both_ways(jit_parse_dump, input);
}
