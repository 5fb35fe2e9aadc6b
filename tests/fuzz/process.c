#include "tests/fuzz/process.h"

#include <unistd.h>

#include "formats/trace/calls.h"
#include "formats/trace/reader.h"

Error *process_start(Sink *sink, SpaceProcess **process)
{
    fuzz_fill_file((Bytes){0});
    TRY(vector_push(&sink->metrics, (TraceMetric){"cpu", UNIT_NANOSECONDS}));
    TRY(sink_start(sink, FUZZ_FD, &(TraceRecording){FUZZ_NOW - NS_PER_SECOND}));
    SpaceThread *thread;
    TRY(space_thread(&sink->space, (TaskMoment){FUZZ_PID, FUZZ_PID}, &thread));
    *process = thread->process;
    return NULL;
}

Error *process_load(Sink *sink, SpaceProcess *process, Bytes file, Image **image)
{
    Images *images = &sink->space.images;
    SCOPED(object_release) Object *object = NULL;
    TRY(object_find(&(ObjectIdentity){"/program", .image = file}, &images->search, &object));
    CodeRange code = object_identity(object)->ranges[0];
    if (code.address + code.size <= code.address)
        return error_new("it has no code");
    TRY(images_add_generated(images, 0, 0, image));
    (*image)->kind = IMAGE_PROGRAM;
    (*image)->path = "/program";
    (*image)->object = TAKE(object);
    process->mappings.count = 0;
    return vector_push(&process->mappings,
                       (Mapping){code.address, code.address + code.size, code.offset, *image});
}

Error *process_finish(Sink *sink)
{
    TRY(sink_finish(sink, &(TraceEnd){FUZZ_NOW}));
    lseek(FUZZ_FD, 0, SEEK_SET);
    TraceReader *reader;
    REQUIRE(!trace_reader_open(FUZZ_FD, "trace", &reader));
    size_t function_count = 0;
    for (TraceItem item = {TRACE_RECORDING}; item.kind != TRACE_NOTHING;) {
        REQUIRE(!trace_read(reader, &item));
        function_count =
            item.kind == TRACE_RECORDING ? 0 : function_count + (item.kind == TRACE_FUNCTION);
        if (item.kind != TRACE_CALLS)
            continue;
        TraceCallCursor calls = trace_calls_open(&item.calls, function_count);
        while (trace_calls_next(&calls, &(TraceCallOp){0}))
            continue;
        REQUIRE(!calls.failed);
    }
    REQUIRE(trace_reader_ending(reader).condition == TRACE_WHOLE);
    trace_reader_close(reader);
    return NULL;
}
