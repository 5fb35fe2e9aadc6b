// The small parsers: of files of settings, of the kernel's symbols, and of words that people type.
#include "base/clock_time.h"
#include "base/text.h"
#include "base/toml.h"
#include "capture/call_options.h"
#include "capture/events.h"
#include "formats/import/pprof_pattern.h"
#include "formats/trace/folder.h"
#include "formats/upload/tags.h"
#include "formats/web/pattern_cost.h"
#include "net/url.h"
#include "object/demangle.h"
#include "object/kallsyms.h"
#include "tests/fuzz/fuzz.h"

Error *fuzz_toml(Bytes input)
{
    SCOPED(toml_free) Toml toml = {0};
    TRY(toml_parse(&toml, input));
    VECTOR_EACH (entry, &toml.entries)
        REQUIRE(*entry->key && strlen(entry->key) + strlen(entry->value) < input.size);
    return NULL;
}

Error *fuzz_kallsyms(Bytes input)
{
    fuzz_fill_file(input);
    SCOPED(kallsyms_free) Kallsyms table = {0};
    while (!table.is_read)
        TRY(kallsyms_read_some(&table, FUZZ_FILE));
    VECTOR_EACH (symbol, &table.symbols) {
        KernelFunction found = kallsyms_find(&table, symbol->start + 1);
        REQUIRE(!found.name || (found.start <= symbol->start + 1 &&
                                strlen(found.name) + strlen(found.owner) < input.size));
    }
    return NULL;
}

static Error *read_value_specs(const char *text)
{
    // A user may give regcomp() any amount of work.
    AUTO_FREE char *pattern = strndup(text, strcspn(text, "@"));
    TRY(pattern_check_form(pattern));
    SCOPED(call_options_free) CallOptions options = {0};
    error_free(call_options_add_values(&options, true, text));
    return call_options_add_values(&options, false, text);
}

static Error *read_event(const char *text)
{
    return event_parse(text, &(EventSpec){0});
}

static Error *read_quantity(const char *text)
{
    error_free(units_parse_duration(text, &(uint64_t){0}));
    error_free(units_parse_size(text, &(uint64_t){0}));
    return units_parse_range(text, &(TimeRange){0});
}

static Error *read_clock_time(const char *text)
{
    TimeRange range, recorded = {1700000000 * NS_PER_SECOND, 1700003600 * NS_PER_SECOND};
    folder_file_parse(text, &(FolderFile){0});
    clock_time_is_meant(text);
    error_free(clock_parse_moment(text, recorded, &(uint64_t){0}));
    TRY(clock_parse_range(text, recorded, &range));
    clock_range_text(range);
    return NULL;
}

static Error *read_url(const char *text)
{
    if (!url_is_http(text))
        return NULL;
    SCOPED(buffer_free) Buffer shown = {0};
    UrlParts parts = url_split(text);
    REQUIRE(parts.host <= url_port(&parts) && url_port(&parts) <= parts.path);
    url_is_loopback(text);
    url_parameter(text, "seconds");
    url_put_public(&shown, text, (const char *[]){"seconds", NULL});
    return NULL;
}

static Error *read_tags(const char *text)
{
    SCOPED(tags_free) Tags tags = {0};
    SCOPED(notes_free) Notes warnings = {0};
    TRY(tags_add_list(&tags, text, &warnings));
    return tags_set_or_warn(&tags, "key", text, &warnings);
}

static Error *read_pprof_pattern(const char *text)
{
    SCOPED(pprof_pattern_free) PprofPattern pattern = {0};
    TRY(pprof_pattern_compile(&pattern, text));
    pprof_pattern_matches(&pattern, "runtime.malloc");
    return NULL;
}

// Whatever passes must be quick.
static Error *read_page_pattern(const char *text)
{
    SCOPED(filter_free) Filter filter = {0};
    TRY(pattern_check_form(text));
    TRY(filter_add_pattern(&filter, RULE_FOCUS, text));
    if (filter.rules.items->pattern)
        regexec(filter.rules.items->pattern, "std::vector<int>::at(long) const", 0, NULL, 0);
    return NULL;
}

static Error *read_symbol(const char *text)
{
    SCOPED(strings_free) Strings strings = {0};
    return demangle(&strings, text, &(Demangled){0});
}

static Error *read_name(const char *text)
{
    enum { WIDTH = 20 };
    SCOPED(buffer_free) Buffer out = {0}, scratch = {0};
    text_escape(&out, text);
    for (const char *at = buffer_text(&out); *at; at += text_decode(at).size)
        REQUIRE(text_is_printable(text_decode(at)));
    REQUIRE(text_fit(&out, text, WIDTH, "…") <= WIDTH &&
            text_clip(&out, text, WIDTH, "…") <= WIDTH);
    text_quote_for_shell(&out, text);
    text_without_templates(&scratch, text);
    buffer_clear(&scratch);
    text_unshortened(&scratch, text);
    return NULL;
}

// The first byte picks the parser.
Error *fuzz_words(Bytes input)
{
    static Error *(*const parsers[])(const char *) = {
        read_value_specs, read_event,         read_quantity, read_clock_time, read_url,
        read_tags,        read_pprof_pattern, read_symbol,   read_name,       read_page_pattern,
    };
    if (!input.size)
        return NULL;
    AUTO_FREE char *text = strndup((const char *)input.data + 1, input.size - 1);
    return parsers[*input.data % COUNT_OF(parsers)](text);
}
