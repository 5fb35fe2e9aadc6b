// The unwind rule for each address that was met, worked out once.
#pragma once

#include "space/space.h"
#include "unwind/bare.h"

typedef struct {
    uint64_t key; // the image and the offset
    uint8_t kind; // a RuleKind
    uint8_t hint; // a CfiHint
    union {
        SimpleRule simple;
        uint32_t general; // in Rules.rows
        BareCode bare;    // RULE_NONE
    };
} Rule;

// Zeroed is empty.
typedef struct {
    TABLE(Rule) table;
    VECTOR(CfiRow) rows;
} Rules;

void rules_free(Rules *rules);

// The rule is good until the next call.
MUST_CHECK Error *rules_find(Rules *rules, const Image *image, uint64_t offset, const Rule **rule);
