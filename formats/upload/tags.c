#include "formats/upload/tags.h"

#include <stdio.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

static const char ALLOWED[] = LETTERS "0123456789_:./-";
enum { LONGEST_TAG = 200 };

void tags_free(Tags *tags)
{
    vector_free(&tags->list);
    strings_free(&tags->texts);
}

const char *tags_find(const Tags *tags, const char *key)
{
    for (size_t i = tags->list.count; i--;)
        if (strcmp(tags->list.items[i].key, key) == 0)
            return tags->list.items[i].value;
    return NULL;
}

static Error *add(Tags *tags, const char *key, const char *value)
{
    StringId key_id, value_id;
    TRY(strings_add(&tags->texts, key, &key_id));
    TRY(strings_add(&tags->texts, value, &value_id));
    Tag tag = {strings_get(&tags->texts, key_id), strings_get(&tags->texts, value_id)};
    VECTOR_EACH (known, &tags->list)
        if (known->key == tag.key && known->value == tag.value)
            return NULL;
    return vector_push(&tags->list, tag);
}

static const char *fault_of(const char *tag)
{
    const char *colon = strchr(tag, ':');
    if (!colon || !colon[1])
        return "it has no value; write key:value";
    if (!strspn(tag, LETTERS))
        return "it does not start with a letter; rename it";
    if (tag[strspn(tag, ALLOWED)])
        return "it has a special character; use only letters, digits and _ : . / -";
    return strlen(tag) > LONGEST_TAG ? "it is too long; use at most 200 characters" : NULL;
}

bool tag_is_valid(const char *key, const char *value)
{
    char tag[LONGEST_TAG + 2];
    snprintf(tag, sizeof tag, "%s:%s", key, value);
    return !fault_of(tag);
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t size = strlen(text); size && text[size - 1] == ' ';)
        text[--size] = '\0';
    return text;
}

Error *tags_add_list(Tags *tags, const char *list, Notes *warnings)
{
    AUTO_FREE char *copy = NULL;
    TRY(memory_format(&copy, "%s", list));
    const char *separator = strchr(list, ',') ? "," : " ";
    for (char *rest = copy; rest;) {
        char *tag = trim(strsep(&rest, separator));
        const char *fault = fault_of(tag);
        if (fault && *tag)
            TRY(notes_add(warnings, "skipped the tag '%s': %s", tag, fault));
        if (fault)
            continue;
        const char *key = strsep(&tag, ":");
        TRY(add(tags, key, tag));
    }
    return NULL;
}

Error *tags_set(Tags *tags, const char *key, const char *value)
{
    char safe[LONGEST_TAG];
    snprintf(safe, sizeof safe - strlen(key), "%s", value);
    for (char *at = safe; *(at += strspn(at, ALLOWED));)
        *at = '_';
    size_t kept = 0;
    VECTOR_EACH (tag, &tags->list)
        if (strcmp(tag->key, key) != 0)
            tags->list.items[kept++] = *tag;
    tags->list.count = kept;
    return add(tags, key, safe);
}

Error *tags_set_or_warn(Tags *tags, const char *key, const char *value, Notes *warnings)
{
    TRY(tags_set(tags, key, value));
    const char *sent = tags_find(tags, key);
    if (strcmp(sent, value) == 0)
        return NULL;
    return notes_add(warnings,
                     "the %s '%s' is sent as '%s'; a tag holds at most 200 letters, digits and "
                     "_ : . / -",
                     key, value, sent);
}
