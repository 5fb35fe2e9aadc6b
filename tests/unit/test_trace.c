#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "formats/trace/reader.h"
#include "formats/trace/writer.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

enum { DEEPEST = 12, PERIOD = 1001001, SEGMENTS = 3, CHUNKS_IN_SEGMENT = 3, MOST_IDS = 4 };

// A trace as plain numbers, free of the ids of frames and stacks. The writer may move a sample
// behind other records of its chunk, so the two are kept apart.
typedef struct {
    Buffer records, samples;
    TraceEnding ending;
} Story;

// How much there is of the file and its story after a chunk.
typedef struct {
    size_t file, records, samples;
} Mark;

typedef struct {
    Random random;
    TraceWriter *writer;
    uint32_t counts[TRACE_END + 1];
    uint64_t time;
    Story story;
    VECTOR(Mark) marks;
    Buffer file;
} Author;

static void story_free(Story *story)
{
    buffer_free(&story->records);
    buffer_free(&story->samples);
}

static void author_free(Author *author)
{
    trace_writer_destroy(author->writer);
    story_free(&author->story);
    vector_free(&author->marks);
    buffer_free(&author->file);
}

#define TELL(text, ...) \
    buffer_put(text, (const uint64_t[]){__VA_ARGS__}, sizeof(const uint64_t[]){__VA_ARGS__})

static uint64_t text_hash(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static uint64_t bytes_hash(Bytes bytes)
{
    return bytes.size ? hash_bytes(bytes.data, bytes.size) : 0;
}

static void tell_recording(Buffer *text, TraceRecording it)
{
    TELL(text, it.start_time, it.start_unix_time, it.segment_time, it.flags, it.stack_bytes,
         text_hash(it.recorder), text_hash(it.architecture), text_hash(it.host),
         text_hash(it.kernel), bytes_hash(it.command));
}

static void tell_module(Buffer *text, TraceModule it)
{
    TELL(text, it.kind, it.serial, text_hash(it.path), bytes_hash(it.build_id), it.file_size,
         it.file_time, bytes_hash(it.image));
    buffer_put(text, it.ranges, it.range_count * sizeof *it.ranges);
}

static void tell_record(Buffer *text, TraceItem it)
{
    TELL(text, it.kind);
    if (it.kind == TRACE_RECORDING)
        tell_recording(text, it.recording);
    if (it.kind == TRACE_MODULE)
        tell_module(text, it.module);
    if (it.kind == TRACE_METRIC)
        TELL(text, text_hash(it.metric.name), it.metric.unit, it.metric.frequency,
             it.metric.period);
    if (it.kind == TRACE_MAPPING)
        TELL(text, it.mapping.module, it.mapping.pid, it.mapping.start, it.mapping.size,
             it.mapping.offset);
    if (it.kind == TRACE_THREAD)
        TELL(text, it.thread.tid, it.thread.start_time, text_hash(it.thread.name), it.thread.pid,
             it.thread.process_start_time, text_hash(it.thread.process_name));
    if (it.kind == TRACE_SYMBOL)
        TELL(text, it.symbol.module, it.symbol.start, it.symbol.size, text_hash(it.symbol.name));
    if (it.kind == TRACE_LOSS)
        TELL(text, it.loss.kind, it.loss.time, it.loss.count);
    if (it.kind == TRACE_NOTE)
        TELL(text, text_hash(it.note));
    if (it.kind == TRACE_END)
        TELL(text, it.end.time, it.end.flags, it.end.exit_status, it.end.user_time,
             it.end.system_time, it.end.peak_rss);
}

static uint64_t any_number(Random *random)
{
    uint64_t number = random_next(random);
    return number >> random_below(random, 64);
}

static TraceItem any_item(Author *author, TraceKind kind)
{
    static const char *const texts[] = {"", "main", "/usr/lib/libc.so.6", "two\nlines", "\xff\xfe"};
    static const Bytes blobs[] = {
        {0}, {(const uint8_t *)"a\0b", 4}, {(const uint8_t *)"\0\x80", 2}};
    Random *random = &author->random;
    uint64_t n[6];
    const char *t[4];
    for (size_t i = 0; i < COUNT_OF(n); i++) {
        n[i] = any_number(random);
        t[i % COUNT_OF(t)] = random_pick(random, texts);
    }
    Bytes blob = random_pick(random, blobs), other = random_pick(random, blobs);
    uint32_t module = random_below(random, LARGER(author->counts[TRACE_MODULE], 1));
    const TraceItem items[] = {
        [TRACE_RECORDING] = {.recording = {n[0], n[1], n[2], n[3], n[4], t[0], t[1], t[2], t[3],
                                           blob}},
        [TRACE_METRIC] = {.metric = {t[0], UNIT_BYTES, n[0], n[1] % 2 * PERIOD}},
        [TRACE_MODULE] = {.module = {n[0] % 6,
                                     n[1],
                                     t[0],
                                     blob,
                                     n[2],
                                     n[3],
                                     n[4] % (TRACE_MOST_RANGES + 1),
                                     {{n[3], n[4], n[5]}},
                                     other}},
        [TRACE_MAPPING] = {.mapping = {module, n[0], n[1], n[2], n[3]}},
        [TRACE_THREAD] = {.thread = {n[0], n[1], t[0], n[2], n[3], t[1]}},
        [TRACE_SYMBOL] = {.symbol = {module, n[0], n[1], t[0]}},
        [TRACE_LOSS] = {.loss = {TRACE_LOST_CHANGES, n[0], n[1]}},
        [TRACE_NOTE] = {.note = t[0]},
        [TRACE_END] = {.end = {n[0], n[1], n[2], n[3], n[4], n[5]}},
    };
    TraceItem item = items[kind];
    item.kind = kind;
    return item;
}

static void write_record(Author *author, TraceKind kind)
{
    TraceItem item = any_item(author, kind);
    uint32_t id = NO_ID;
    assert_ok(kind == TRACE_RECORDING ? trace_begin_segment(author->writer, &item.recording)
                                      : trace_write(author->writer, &item, &id));
    if (kind == TRACE_METRIC || kind == TRACE_MODULE || kind == TRACE_THREAD)
        assert_int_equal(id, author->counts[kind]++);
    tell_record(&author->story.records, item);
}

static void write_sample(Author *author)
{
    static const uint64_t offsets[] = {0, 0x1234, 0xffffffff81000000};
    Random *random = &author->random;
    TraceFrame frames[DEEPEST];
    size_t depth = random_below(random, DEEPEST + 1);
    for (size_t i = 0; i < depth; i++) {
        frames[i].offset = random_pick(random, offsets);
        frames[i].module = random_below(random, author->counts[TRACE_MODULE]);
        TELL(&author->story.samples, frames[i].offset, frames[i].module);
    }
    author->time += (uint64_t)random_below(random, 3000000) - 1000000;
    TraceSample sample = {random_below(random, author->counts[TRACE_METRIC]), .time = author->time};
    sample.thread = random_below(random, author->counts[TRACE_THREAD]);
    sample.weight = random_below(random, 2) ? PERIOD : any_number(random);
    assert_ok(trace_write_stack(author->writer, frames, depth, &sample.stack));
    assert_ok(trace_write_sample(author->writer, &sample));
    TELL(&author->story.samples, sample.metric, sample.thread, sample.time / 1000 * 1000,
         sample.weight);
}

static void write_chunk(Author *author, size_t item_count)
{
    static const TraceKind kinds[] = {TRACE_METRIC, TRACE_MODULE, TRACE_MAPPING, TRACE_THREAD,
                                      TRACE_SYMBOL, TRACE_LOSS,   TRACE_NOTE,    TRACE_END};
    for (size_t i = 0; i < item_count; i++) {
        TraceKind kind = random_pick(&author->random, kinds);
        if (random_below(&author->random, 3) || author->counts[kind] == MOST_IDS)
            write_sample(author);
        else
            write_record(author, kind);
    }
    assert_ok(trace_flush(author->writer));
    assert_ok(vector_push(&author->marks, (Mark){trace_bytes_written(author->writer),
                                                 buffer_size(&author->story.records),
                                                 buffer_size(&author->story.samples)}));
}

static Author write_trace(uint64_t seed, size_t items_in_chunk)
{
    static const TraceKind opening[] = {TRACE_RECORDING, TRACE_METRIC, TRACE_MODULE, TRACE_THREAD};
    Author author = {{seed}, .time = 1000 * NS_PER_SECOND};
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    assert_ok(trace_writer_create(fd, &author.writer));
    for (int segment = 0; segment < SEGMENTS; segment++) {
        memset(author.counts, 0, sizeof author.counts);
        for (size_t i = 0; i < COUNT_OF(opening); i++)
            write_record(&author, opening[i]);
        for (int chunk = 0; chunk < CHUNKS_IN_SEGMENT; chunk++)
            write_chunk(&author, items_in_chunk);
    }
    size_t size = trace_bytes_written(author.writer);
    assert_ok(vector_resize(&author.file.bytes, size));
    assert_int_equal(pread(fd, author.file.bytes.items, size + 1, 0), size);
    return author;
}

static void listen_to(TraceReader *reader, Story *story)
{
    AUTO_VECTOR VECTOR(TraceFrame) frames = {0};
    AUTO_VECTOR VECTOR(TraceStack) stacks = {0};
    for (TraceItem item; assert_ok(trace_read(reader, &item)), item.kind;) {
        if (item.kind == TRACE_RECORDING)
            frames.count = stacks.count = 0;
        if (item.kind == TRACE_FRAME) {
            assert_ok(vector_push(&frames, item.frame));
        } else if (item.kind == TRACE_STACK) {
            assert_ok(vector_push(&stacks, item.stack));
        } else if (item.kind == TRACE_SAMPLE) {
            TraceSample sample = item.sample;
            for (uint32_t id = sample.stack; id && stacks.items && frames.items;
                 id = stacks.items[id - 1].parent) {
                TraceFrame frame = frames.items[stacks.items[id - 1].frame];
                TELL(&story->samples, frame.offset, frame.module);
            }
            TELL(&story->samples, sample.metric, sample.thread, sample.time, sample.weight);
        } else {
            tell_record(&story->records, item);
        }
    }
    story->ending = trace_reader_ending(reader);
}

// A file that is refused counts as damaged from its start.
static Story read_trace(Bytes file)
{
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    assert_ok(file_write_all(fd, file));
    lseek(fd, 0, SEEK_SET);
    Story story = {.ending.condition = TRACE_DAMAGED};
    TraceReader *reader = NULL;
    Error *error = trace_reader_open(fd, "test", &reader);
    if (!error)
        listen_to(reader, &story);
    error_free(error);
    trace_reader_close(reader);
    return story;
}

static Mark mark_before(const Author *author, size_t offset)
{
    Mark last = {0};
    VECTOR_EACH (mark, &author->marks)
        last = mark->file <= offset ? *mark : last;
    return last;
}

static void assert_told_up_to(const Story *story, const Author *author, Mark mark)
{
    assert_true(bytes_equal(buffer_bytes(&story->records),
                            (Bytes){author->story.records.bytes.items, mark.records}));
    assert_true(bytes_equal(buffer_bytes(&story->samples),
                            (Bytes){author->story.samples.bytes.items, mark.samples}));
}

static void assert_round_trip(uint64_t seed, size_t items_in_chunk)
{
    SCOPED(author_free) Author author = write_trace(seed, items_in_chunk);
    SCOPED(story_free) Story story = read_trace(buffer_bytes(&author.file));
    assert_int_equal(story.ending.condition, TRACE_WHOLE);
    assert_int_equal(story.ending.whole_size, buffer_size(&author.file));
    assert_told_up_to(&story, &author, mark_before(&author, SIZE_MAX));
}

static void what_was_written_is_read_back(void **state)
{
    for (uint64_t seed = 1; seed <= 50; seed++)
        assert_round_trip(seed, 4 * seed);
}

static void a_writer_that_ends_chunks_by_itself_loses_nothing(void **state)
{
    assert_round_trip(1, 50000);
}

static void every_cut_gives_the_chunks_before_it(void **state)
{
    SCOPED(author_free) Author author = write_trace(7, 8);
    for (size_t size = TRACE_HEADER_SIZE; size < buffer_size(&author.file); size++) {
        SCOPED(story_free) Story story = read_trace((Bytes){author.file.bytes.items, size});
        Mark mark = mark_before(&author, size);
        assert_told_up_to(&story, &author, mark);
        assert_in_range(story.ending.whole_size, mark.file, mark.file + TRACE_HEADER_SIZE);
        assert_int_equal(story.ending.condition,
                         story.ending.whole_size == size ? TRACE_WHOLE : TRACE_CUT);
    }
}

static void a_flipped_bit_never_gives_a_wrong_item(void **state)
{
    SCOPED(author_free) Author author = write_trace(11, 8);
    for (size_t at = 0; at < buffer_size(&author.file); at++) {
        uint8_t bit = (uint8_t)(1 << random_below(&author.random, 8));
        author.file.bytes.items[at] ^= bit;
        SCOPED(story_free) Story story = read_trace(buffer_bytes(&author.file));
        author.file.bytes.items[at] ^= bit;
        // zstd has a few bits that mean nothing.
        bool is_harmless = story.ending.condition == TRACE_WHOLE;
        assert_told_up_to(&story, &author, mark_before(&author, is_harmless ? SIZE_MAX : at));
    }
}

// The rest spell their records out, as dprof-trace(5) has them.
#define BYTES(...) ((Bytes){(const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__}})
#define RECORD(kind, ...) kind, sizeof(const uint8_t[]){__VA_ARGS__}, __VA_ARGS__
#define A_RECORDING RECORD(TRACE_RECORDING, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define ONE_OF_EACH                                                                           \
    A_RECORDING, RECORD(TRACE_METRIC, 'm', 0, 0, 0, 9),                                       \
        RECORD(TRACE_MODULE, 1, 0, 0, 0, 0, 0, 0, 0), RECORD(TRACE_THREAD, 1, 0, 0, 1, 0, 0), \
        FRAME(0), STACK(0, 0)
#define FRAME(module) RECORD(TRACE_FRAME, 1, 1, module, 1, 42)
#define STACK(parent, frame) RECORD(TRACE_STACK, 1, 1, parent, 1, frame)
#define SAMPLE_FIELDS(metric, thread, stack) \
    1, 1, 1, metric, 1, thread, 1, 10, 1, (stack) << 1, 1, 0
#define SAMPLE(metric, thread, stack) RECORD(TRACE_SAMPLE, SAMPLE_FIELDS(metric, thread, stack))

static Story read_records(Bytes records)
{
    uint8_t file[1024];
    trace_header_encode(file);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(compressor, file + TRACE_HEADER_SIZE,
                                 sizeof file - TRACE_HEADER_SIZE, records.data, records.size);
    ZSTD_freeCCtx(compressor);
    assert_false(ZSTD_isError(size));
    return read_trace((Bytes){file, TRACE_HEADER_SIZE + size});
}

static void unknown_kinds_and_further_fields_are_skipped(void **state)
{
    SCOPED(story_free)
    Story plain = read_records(BYTES(ONE_OF_EACH, RECORD(TRACE_LOSS, 1, 2, 3), SAMPLE(0, 0, 1)));
    SCOPED(story_free)
    Story newer = read_records(BYTES(ONE_OF_EACH, RECORD(99, 1, 2, 3), 100, 0,
                                     RECORD(TRACE_LOSS, 1, 2, 3, 0xff, 0xff),
                                     RECORD(TRACE_SAMPLE, SAMPLE_FIELDS(0, 0, 1), 1, 7)));
    assert_int_equal(newer.ending.condition, TRACE_WHOLE);
    assert_true(bytes_equal(buffer_bytes(&newer.records), buffer_bytes(&plain.records)));
    const uint64_t sample[] = {42, 0, 0, 0, 5, 9};
    assert_true(
        bytes_equal(buffer_bytes(&newer.samples), (Bytes){(const uint8_t *)sample, sizeof sample}));
}

static void a_record_that_cannot_be_right_is_damage(void **state)
{
    const Bytes cases[] = {
        BYTES(ONE_OF_EACH, SAMPLE(1, 0, 1)),
        BYTES(ONE_OF_EACH, SAMPLE(0, 1, 1)),
        BYTES(ONE_OF_EACH, SAMPLE(0, 0, 2)),
        BYTES(ONE_OF_EACH, FRAME(1)),
        BYTES(ONE_OF_EACH, STACK(3, 1)), // its own parent
        BYTES(ONE_OF_EACH, STACK(1, 2)),
        BYTES(ONE_OF_EACH, STACK(1, 0)),
        BYTES(ONE_OF_EACH, RECORD(TRACE_MAPPING, 1, 0, 0, 0, 0)),
        BYTES(ONE_OF_EACH, RECORD(TRACE_MAPPING, 0x80, 0x80, 0x80, 0x80, 0x10, 0, 0, 0, 0)), // 2^32
        BYTES(ONE_OF_EACH, RECORD(TRACE_SYMBOL, 1, 0, 0, 0)),
        BYTES(ONE_OF_EACH, RECORD(TRACE_MODULE, 1, 0, 0, 0, 0, 0, TRACE_MOST_RANGES + 1, 0)),
        BYTES(ONE_OF_EACH, RECORD(TRACE_FRAME, 2, 1, 0, 1, 42)), // more than its columns hold
        BYTES(ONE_OF_EACH, RECORD(TRACE_NOTE, 'n', 'o')),
        BYTES(ONE_OF_EACH, TRACE_NOTE, 100, 0),
        BYTES(ONE_OF_EACH, A_RECORDING),
        BYTES(RECORD(TRACE_NOTE, 0), A_RECORDING),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(story_free) Story story = read_records(cases[i]);
        if (story.ending.condition != TRACE_DAMAGED || buffer_size(&story.samples))
            fail_msg("case %zu was accepted", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_written_is_read_back),
        cmocka_unit_test(a_writer_that_ends_chunks_by_itself_loses_nothing),
        cmocka_unit_test(every_cut_gives_the_chunks_before_it),
        cmocka_unit_test(a_flipped_bit_never_gives_a_wrong_item),
        cmocka_unit_test(unknown_kinds_and_further_fields_are_skipped),
        cmocka_unit_test(a_record_that_cannot_be_right_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
