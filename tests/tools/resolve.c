// Names addresses in an ELF file as a report would.
//
//   resolve FILE    reads one hexadecimal address a line, and prints, in ascending order, a line of
//                   "ADDRESS FUNCTION SYMBOL FILE LINE" with tabs for each frame, innermost first

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "object/resolve.h"

static Error *read_addresses(Addresses *addresses)
{
    for (char line[64], *end; fgets(line, sizeof line, stdin);) {
        TRY(vector_push(addresses, strtoull(line, &end, 16)));
        if (end == line || (*end && *end != '\n'))
            return error_new("line %zu is not an address", addresses->count);
    }
    vector_sort(addresses, addresses_compare);
    return NULL;
}

static void print_place(const Names *names, uint64_t address, FrameSpan span)
{
    const Strings *strings = &names->strings;
    for (uint32_t i = span.count; i--;) {
        const NamedFrame *frame = &names->frames.items[span.first + i];
        const Demangled *function = &names->functions.items[frame->function].names;
        printf("%#" PRIx64 "\t%s\t%s\t%s\t%" PRIu32 "\n", address,
               strings_get(strings, function->name), strings_get(strings, function->symbol),
               strings_get(strings, frame->file), frame->line);
    }
}

static Error *resolve(const char *path)
{
    AUTO_VECTOR Addresses addresses = {0};
    TRY(read_addresses(&addresses));
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_new("%s: %s", path, strerror(errno));
    static const ObjectSearch search;
    SCOPED(object_release) Object *object = NULL;
    TRY(object_from_fd(fd, path, &search, &object));
    SCOPED(names_free) Names names = {0};
    TRY(object_resolve(object, &addresses, true, &names));
    for (size_t i = 0; i < addresses.count; i++)
        print_place(&names, addresses.items[i], names.places.items[i]);
    return names.warning ? error_new("%s", strings_get(&names.strings, names.warning)) : NULL;
}

int main(int count, char **arguments)
{
    Error *error = count == 2 ? resolve(arguments[1]) : error_new("usage: resolve FILE <ADDRESSES");
    if (!error)
        return 0;
    fprintf(stderr, "resolve: %s\n", error_message(error));
    error_free(error);
    return 1;
}
