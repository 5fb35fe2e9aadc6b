#include "cmd/agent/listen_symbols.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "naming/address_book.h"
#include "space/proc.h"

#define SEPARATORS "+ \t\r\n"

typedef struct {
    uint64_t address;
    uint32_t place;
} Question;

static Error *add_mapping(void *book, const MappingEvent *event)
{
    if (*event->path != '/')
        return NULL;
    return address_book_map(book,
                            &(BookMapping){event->start, event->start + event->size, event->offset,
                                           event->path, .inode = event->inode});
}

static void put_name(const AddressBook *book, Question question, Buffer *lines)
{
    const Profile *profile = book->profile;
    uint32_t count;
    const uint32_t *frames = address_book_frames(book, question.place, &count);
    if (!count)
        return;
    const Function *function = profile_function(profile, profile->frames.items[*frames].function);
    if (function->unnamed || function->key.module == MODULE_ID_NONE)
        return;
    buffer_put_format(lines, "0x%" PRIx64 " ", question.address);
    text_escape(lines, profile_text(profile, function->name));
    buffer_put_text(lines, "\n");
}

Error *listen_put_symbols(uint32_t pid, const char *list, Buffer *lines)
{
    char root[32];
    snprintf(root, sizeof root, "/proc/%" PRIu32 "/root", pid);
    ObjectSearch search = {.sysroot = root};
    SCOPED(profile_free) Profile profile = {0};
    TRY(profile_init(&profile));
    SCOPED(address_book_free) AddressBook book = {&profile, &search};
    TRY(proc_read_mappings(pid, add_mapping, &book));
    AUTO_VECTOR VECTOR(Question) questions = {0};
    for (const char *word = list; *(word += strspn(word, SEPARATORS));
         word += strcspn(word, SEPARATORS)) {
        char *end;
        Question question = {strtoull(word, &end, 0)};
        if (!strchr(SEPARATORS, *end)) // as in Go, what is no number has no name
            continue;
        TRY(address_book_place(&book, question.address, &question.place));
        TRY(vector_push(&questions, question));
    }
    object_survive_truncation();
    TRY(address_book_name(&book));
    // A short list could otherwise ask for one long name very many times.
    AUTO_TABLE TABLE(uint64_t) answered = {0};
    VECTOR_EACH (question, &questions) {
        uint32_t known = (uint32_t)answered.count, id;
        TRY(table_intern(&answered, &question->address, &id));
        if (id == known)
            put_name(&book, *question, lines);
    }
    return NULL;
}
