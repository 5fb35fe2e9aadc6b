// Prints the time of a trace's first sample, in ns of CLOCK_MONOTONIC.
//
//   first-sample <TRACE

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/trace/reader.h"

static Error *print_time(TraceReader *reader)
{
    TraceItem item;
    do {
        TRY(trace_read(reader, &item));
        if (item.kind == TRACE_NOTHING)
            return error_new("there is no sample");
    } while (item.kind != TRACE_SAMPLE);
    printf("%" PRIu64 "\n", item.sample.time);
    return NULL;
}

int main(void)
{
    TraceReader *reader;
    Error *error = trace_reader_open(STDIN_FILENO, "stdin", &reader);
    if (!error) {
        error = print_time(reader);
        trace_reader_close(reader);
    }
    if (!error)
        return 0;
    fprintf(stderr, "first-sample: %s\n", error_message(error));
    error_free(error);
    return 1;
}
