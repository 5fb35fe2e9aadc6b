// Prints the addresses that a report has to name in one program.
//
//   trace-addresses PROGRAM <TRACE    PROGRAM is the path as it was recorded

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/trace/reader.h"
#include "object/object.h"

static Error *print_addresses(TraceReader *reader, const Object *object)
{
    uint32_t modules = 0, wanted = NO_ID;
    TraceItem item;
    do {
        TRY(trace_read(reader, &item));
        if (item.kind == TRACE_MODULE) {
            if (strcmp(item.module.path, object_identity(object)->path) == 0)
                wanted = modules;
            modules++;
        }
        uint64_t address;
        if (item.kind == TRACE_FRAME && item.frame.module == wanted &&
            object_address_of(object, item.frame.offset, &address))
            printf("%#" PRIx64 "\n", address);
    } while (item.kind != TRACE_NOTHING);
    return NULL;
}

static Error *list(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_new("%s: %s", path, strerror(errno));
    static const ObjectSearch search;
    SCOPED(object_release) Object *object = NULL;
    TRY(object_from_fd(fd, path, &search, &object));
    TraceReader *reader;
    TRY(trace_reader_open(STDIN_FILENO, "stdin", &reader));
    Error *error = print_addresses(reader, object);
    trace_reader_close(reader);
    return error;
}

int main(int count, char **arguments)
{
    Error *error =
        count == 2 ? list(arguments[1]) : error_new("usage: trace-addresses PROGRAM <TRACE");
    if (!error)
        return 0;
    fprintf(stderr, "trace-addresses: %s\n", error_message(error));
    error_free(error);
    return 1;
}
