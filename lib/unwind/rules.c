#include "unwind/rules.h"

#include "object/cfi.h"

enum { OFFSET_BITS = 36, MOST_RULES = 1 << 20 };

_Static_assert(sizeof(Rule) <= 32 || PRESERVED_REGISTER_COUNT > 6, "two rules to a cache line");

void rules_free(Rules *rules)
{
    table_free(&rules->table);
    vector_free(&rules->rows);
}

static Error *work_out(Rules *rules, Object *object, uint64_t offset, Rule *rule)
{
    uint64_t address;
    if (!object_address_of(object, offset, &address))
        return NULL;
    CfiRow row;
    bool found;
    TRY(object_cfi_row(object, address, &row, &found));
    if (!found)
        return bare_survey(object, address, &rule->bare);
    RuleKind kind = rule_reduce(&row, &rule->simple);
    if (kind == RULE_GENERAL) {
        rule->general = (uint32_t)rules->rows.count;
        TRY(vector_push(&rules->rows, row));
    }
    rule->hint = row.hint;
    rule->kind = kind;
    return NULL;
}

Error *rules_find(Rules *rules, const Image *image, uint64_t offset, const Rule **result)
{
    static const Rule none = {.kind = RULE_NONE};
    *result = &none;
    if (!image->object || offset >> OFFSET_BITS)
        return NULL;
    uint64_t key = (uint64_t)image->id << OFFSET_BITS | offset;
    Rule *rule = table_find(&rules->table, &key);
    if (!rule) {
        if (!object_is_intact(image->object))
            return NULL;
        // Only a very long recording of ever new code gets here, and its old rules are stale.
        if (rules->table.count == MOST_RULES)
            rules_free(rules);
        TRY(table_put(&rules->table, &key, &rule));
        TRY(work_out(rules, image->object, offset, rule));
    }
    *result = rule;
    return NULL;
}
