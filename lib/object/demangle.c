#include "object/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/buffer.h"

enum {
    // libiberty's own guard against deep recursion refuses symbols over 1,024 bytes, which real
    // templates exceed. This bound keeps its stack use to a few megabytes.
    LONGEST_SYMBOL = 16 << 10,
    // Back references let a short symbol stand for an endless name.
    LONGEST_NAME = 256 << 10,
};

typedef struct {
    Buffer text;
    jmp_buf too_long;
} Sink;

typedef int Demangler(const char *symbol, int options, demangle_callbackref append, void *sink);

static void append(const char *text, size_t size, void *context)
{
    Sink *sink = context;
    if (buffer_size(&sink->text) + size > LONGEST_NAME)
        longjmp(sink->too_long, 1);
    buffer_put(&sink->text, text, size);
}

static bool run(Demangler *demangler, const char *symbol, int options, Sink *sink)
{
    buffer_clear(&sink->text);
    if (setjmp(sink->too_long))
        return false;
    return demangler(symbol, options, append, sink) != 0;
}

static bool is_ocaml(const char *symbol)
{
    return strncmp(symbol, "caml", 4) == 0 && isupper((uint8_t)symbol[4]);
}

size_t symbol_stem_length(const char *symbol)
{
    static const char *const suffixes[] = {"cold",       "part",     "isra",       "constprop",
                                           "localalias", "lto_priv", "llvm",       "__uniq",
                                           "clone",      "__part",   "specialized"};
    // In OCaml 5, a dot comes before any function's name.
    if (is_ocaml(symbol))
        return strlen(symbol);
    const char *at_sign = strchr(symbol, '@');
    size_t length = at_sign && at_sign > symbol ? (size_t)(at_sign - symbol) : strlen(symbol);
    for (size_t dot = 1; dot < length; dot++) {
        // Two dots are Rust's "::", as in core..clone..Clone.
        bool starts_suffix = symbol[dot] == '.' && symbol[dot - 1] != '.';
        size_t size = starts_suffix ? strcspn(symbol + dot + 1, ".@") : 0;
        for (size_t i = 0; size && i < COUNT_OF(suffixes); i++)
            if (strlen(suffixes[i]) == size && strncmp(symbol + dot + 1, suffixes[i], size) == 0)
                return dot;
    }
    return length;
}

static void remove_abi_tags(Buffer *buffer)
{
    char *text = (char *)buffer_text(buffer), *end;
    for (char *tag = text; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    buffer->bytes.count = strlen(text);
}

static Error *add_text(Strings *strings, Buffer *text, StringId *id)
{
    remove_abi_tags(text);
    TRY(buffer_check(text));
    return strings_add(strings, buffer_text(text), id);
}

// Dune wraps each module of a program in one that nobody wrote.
static const char *skip_ocaml_prefix(const char *stem)
{
    static const char dune[] = "camlDune__exe__";
    bool is_wrapped =
        strncmp(stem, dune, strlen(dune)) == 0 && isupper((uint8_t)stem[strlen(dune)]);
    return stem + strlen(is_wrapped ? dune : "caml");
}

// "camlStdlib__List__map_123", or with '.' or '$' between the parts in later versions, is
// Stdlib.List.map. The signature keeps the number, which tells local functions of one name apart.
static Error *demangle_ocaml(Strings *strings, const char *stem, Buffer *text, Demangled *result)
{
    const char *at = skip_ocaml_prefix(stem);
    size_t last_part = 0;
    while (*at) {
        bool is_escape = at[0] == '$' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
        char code = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : 0);
        // Only a module's name, which has a capital, ends in a separator.
        bool in_module = last_part < buffer_size(text) && isupper(text->bytes.items[last_part]);
        size_t separator = !in_module                  ? 0
                           : strncmp(at, "__", 2) == 0 ? 2
                                                       : *at == '.' || *at == '$';
        buffer_put(text, separator ? "." : ispunct((uint8_t)code) ? &code : at, 1);
        at += separator ? separator : ispunct((uint8_t)code) ? 3 : 1;
        last_part = separator ? buffer_size(text) : last_part;
    }
    if (!last_part)
        return NULL;
    TRY(add_text(strings, text, &result->signature));
    const char *name = buffer_text(text), *number = strrchr(name + last_part, '_');
    bool is_numbered = number && number[1] && !number[1 + strspn(number + 1, "0123456789")];
    return strings_add_sized(strings, name, is_numbered ? (size_t)(number - name) : strlen(name),
                             &result->name);
}

// Leaves the result alone if the symbol is not mangled.
static Error *demangle_stem(Strings *strings, const char *stem, Sink *sink, Demangled *result)
{
    if (is_ocaml(stem))
        return demangle_ocaml(strings, stem, &sink->text, result);
    if (stem[0] != '_' || strlen(stem) > LONGEST_SYMBOL)
        return NULL;
    // Rust's older scheme is also valid as C++, so it is tried first.
    if (run(rust_demangle_callback, stem, 0, sink)) {
        TRY(add_text(strings, &sink->text, &result->name));
        result->signature = result->name;
        return NULL;
    }
    if (!run(cplus_demangle_v3_callback, stem, DMGL_NO_RECURSE_LIMIT, sink))
        return NULL;
    TRY(add_text(strings, &sink->text, &result->name));
    result->signature = result->name;
    int options = DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
    return run(cplus_demangle_v3_callback, stem, options, sink)
               ? add_text(strings, &sink->text, &result->signature)
               : NULL;
}

Error *demangle(Strings *strings, const char *symbol, Demangled *result)
{
    StringId stem;
    TRY(strings_add_sized(strings, symbol, symbol_stem_length(symbol), &stem));
    *result = (Demangled){stem, stem, 0};
    Sink sink = {0};
    Error *error = demangle_stem(strings, strings_get(strings, stem), &sink, result);
    buffer_free(&sink.text);
    if (result->name != stem)
        result->symbol = stem;
    return error;
}
