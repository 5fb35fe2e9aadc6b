// The unwind rule for each address that was met, worked out once.
#pragma once

#include "base/arena.h"
#include "space/space.h"
#include "unwind/bare.h"

typedef struct {
    uint64_t key; // the image and the offset
    uint8_t kind; // a RuleKind
    union __attribute__((packed, aligned(4))) {
        SimpleRule simple;
        const CfiRow *general;
        BareCode bare; // RULE_NONE
    };
} Rule;

// Zeroed is empty.
typedef struct {
    TABLE(Rule) table;
    Arena rows;
} Rules;

void rules_free(Rules *rules);

// The rule is good until the next call.
MUST_CHECK Error *rules_find(Rules *rules, const Image *image, uint64_t offset, const Rule **rule);
