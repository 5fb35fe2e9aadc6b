#include "formats/import/foreign.h"

#include "formats/import/lines.h"
#include "formats/import/perf_script.h"

typedef struct {
    size_t offset;
    const char *magic;
    size_t size;
    const char *what;
} Kind;

#define MAGIC(text) text, sizeof(text) - 1
#define PACKED_BY(tool)                                                             \
    "compressed with " tool ", and only gzip and zstd are read; pipe it in: '" tool \
    " -dc FILE | dprof report -i -'"
#define ARCHIVE(kind) "a " kind " archive; extract it, and name one profile with -i FILE"
#define GO_TEXT(level) "Go's text for people; fetch the profile without debug=" level
#define WEB_PAGE "a web page; a Go service has its profiles below /debug/pprof/, such as heap"

static const Kind containers[] = {
    {0, MAGIC("\3757zXZ\0"), PACKED_BY("xz")},     {4, MAGIC("1AY&SY"), PACKED_BY("bzip2")},
    {0, MAGIC("\4\"M\30"), PACKED_BY("lz4")},      {0, MAGIC("PK\3\4"), ARCHIVE("zip")},
    {0, MAGIC("7z\274\257\47\34"), ARCHIVE("7z")}, {257, MAGIC("ustar\00000"), ARCHIVE("tar")},
    {257, MAGIC("ustar  \0"), ARCHIVE("tar")},     {0},
};

static const Kind others[] = {
    {0, MAGIC("PERFILE2"), "a perf.data file; read it with 'perf script | dprof report -i -'"},
    {0, MAGIC("<html"), WEB_PAGE},
    {0, MAGIC("<!DOCTYPE html"), WEB_PAGE},
    {0, MAGIC("<!doctype html"), WEB_PAGE},
    {0, MAGIC("--- mutex:"), GO_TEXT("1")},
    {0, MAGIC("--- contention:"), GO_TEXT("1")},
    {0, MAGIC("\177ELF"), "a program, not a trace; profile it with 'dprof record -- PROGRAM'"},
    {0},
};

// These would pass for folded stacks at first.
static const Kind texts[] = {
    {0, MAGIC("# callgrind format"),
     "in callgrind's format, which dprof only writes; use KCachegrind"},
    {0},
};

static Error *refuse_kinds(const Kind *kind, const char *name, Bytes input)
{
    for (; kind->magic; kind++)
        if (input.size >= kind->offset + kind->size &&
            memcmp(input.data + kind->offset, kind->magic, kind->size) == 0)
            return error_new("%s is %s", name, kind->what);
    return NULL;
}

static Bytes first_line(Bytes input)
{
    Lines lines = lines_over(input);
    return lines_next_data(&lines) ? lines.text : bytes_before(input, 0);
}

static bool is_number(Bytes word)
{
    return word_to_decimal(word, &(uint64_t){0});
}

// "goroutine profile: total 7". Programs may add profiles with names of their own.
static bool heads_go_counts(Bytes line)
{
    return is_number(words_take_last(&line)) && bytes_end_with(line, " profile: total") &&
           !memchr(line.data, ';', line.size);
}

// "goroutine 1 [running]:"
static bool heads_go_stacks(Bytes line)
{
    return bytes_take_start(&line, "goroutine ") && is_number(words_take_first(&line)) &&
           bytes_end_with(line, "]:");
}

// "v 10400 3", and then the command.
static bool heads_heaptrack(Bytes input)
{
    Lines lines = lines_over(input);
    return lines_next_data(&lines) && bytes_start_with(lines.text, "v 1") &&
           lines_next_data(&lines) &&
           (bytes_start_with(lines.text, "X ") || bytes_start_with(lines.text, "x "));
}

// "app 7f3a1c0bff86 main": nothing tells where a thread's name ends and the address begins.
static bool is_like_perf_without_heading(Bytes line)
{
    enum { MOST_WORDS_BEFORE = 4, SHORTEST_ADDRESS = 6 };
    for (int i = 0; i <= MOST_WORDS_BEFORE; i++) {
        Bytes word = words_take_first(&line);
        if (word.size >= SHORTEST_ADDRESS && line.size && word_to_hex(word, &(uint64_t){0}))
            return true;
    }
    return false;
}

Error *foreign_check(const char *name, Bytes input)
{
    TRY(refuse_kinds(containers, name, input));
    TRY(refuse_kinds(texts, name, input));
    if (heads_heaptrack(input))
        return error_new("%s is heaptrack's own file; record again with 'dprof record --heap'",
                         name);
    Bytes line = first_line(input);
    if (heads_go_counts(line))
        return error_new("%s is " GO_TEXT("1"), name);
    return heads_go_stacks(line) ? error_new("%s is " GO_TEXT("2"), name) : NULL;
}

Error *foreign_explain(const char *name, Bytes input)
{
    TRY(refuse_kinds(others, name, input));
    if (bytes_start_with(input, " ") && is_like_perf_without_heading(first_line(input)))
        return error_new("%s looks like perf's text with too few fields; " PERF_SCRIPT_REMEDY,
                         name);
    return error_new("%s is not a dprof trace, nor a profile in a format that dprof-formats(7) "
                     "lists; convert it to one of those, or make a trace with 'dprof record'",
                     name);
}
