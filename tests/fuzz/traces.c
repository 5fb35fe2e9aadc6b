// Traces. An input is a byte that picks the view, and then plain records: this adds the headers,
// the compression and the checksums, which no change would get past. A record of kind 0 ends a
// chunk.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compression.h"
#include "base/file.h"
#include "formats/trace/folder.h"
#include "formats/trace/item.h"
#include "tests/fuzz/fuzz.h"

static void put_chunk(Buffer *file, Buffer *records)
{
    static ZstdEncoder encoder;
    Bytes frame;
    if (!buffer_size(records))
        return;
    REQUIRE(!zstd_encode(&encoder, buffer_bytes(records), &frame));
    buffer_put(file, frame.data, frame.size);
    buffer_clear(records);
}

// Up to the next segment that is no supplement. Gives the record that it begins with.
static TraceRecording put_segment(Buffer *file, Cursor *input)
{
    SCOPED(buffer_free) Buffer records = {0};
    TraceRecording first = {0};
    for (size_t begin = input->offset; cursor_left(input);) {
        Cursor before = *input;
        TraceItem item = {(TraceKind)cursor_varint(input)};
        Cursor payload = cursor_over(cursor_sized(input));
        if (item.kind <= TRACE_RECORDING)
            put_chunk(file, &records);
        if (item.kind == TRACE_RECORDING) {
            trace_item_decode(&payload, &item);
            if (before.offset == begin) {
                first = item.recording;
            } else if (!(item.recording.flags & TRACE_SUPPLEMENT)) {
                *input = before;
                break;
            }
            uint8_t header[TRACE_HEADER_SIZE];
            trace_header_encode(header);
            buffer_put(file, header, sizeof header);
        }
        if (item.kind)
            buffer_put(&records, input->bytes.data + before.offset, input->offset - before.offset);
    }
    put_chunk(file, &records);
    return first;
}

Error *fuzz_trace(Bytes bytes)
{
    Cursor input = cursor_over(bytes);
    uint8_t view = cursor_u8(&input);
    SCOPED(buffer_free) Buffer file = {0};
    while (cursor_left(&input))
        put_segment(&file, &input);
    fuzz_fill_file(buffer_bytes(&file));
    return fuzz_view(view, FUZZ_FILE);
}

// Each segment becomes a file, as of an agent.
Error *fuzz_folder(Bytes bytes)
{
    enum { MOST_FILES = 4 };
    static const char path[] = "folder";
    Cursor input = cursor_over(bytes);
    uint8_t view = cursor_u8(&input);
    mkdir(path, 0700);
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY);
    FolderFile files[MOST_FILES];
    size_t count = 0;
    for (; count < MOST_FILES && cursor_left(&input); count++) {
        SCOPED(buffer_free) Buffer file = {0};
        TraceRecording recording = put_segment(&file, &input);
        uint64_t start = recording.start_unix_time;
        files[count] = folder_file_for(start, start + NS_PER_SECOND, recording.stack_bytes % 4);
        AUTO_CLOSE int fd = openat(folder, files[count].name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        REQUIRE(!file_write_all(fd, buffer_bytes(&file)));
    }
    Error *error = fuzz_view(view, path);
    while (count--)
        unlinkat(folder, files[count].name, 0);
    return error;
}
