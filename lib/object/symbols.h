// Finds the ELF symbol that holds each of a batch of addresses.
#pragma once

#include "object/addresses.h"
#include "object/internal.h"

typedef struct {
    const char *name; // NULL where there is none
    const char *file; // the source file of a local symbol, without its folder; or NULL
    uint64_t start;
    uint64_t end; // of the section, for a symbol without a size
    bool has_size, is_local, is_function;
} Symbol;

typedef struct {
    Symbol *symbols;    // one for each address; their text lasts as long as this and the object
    const char *source; // such as ".symtab"; NULL if there is no table at all
    bool is_complete;   // the table lists local functions too
    ElfFile *mini;
} SymbolMatches;

MUST_CHECK Error *symbols_match(Object *object, const Addresses *addresses, SymbolMatches *matches);
void symbol_matches_free(SymbolMatches *matches);

// Where each function symbol starts, in ascending order.
MUST_CHECK Error *symbols_list_starts(Object *object, Addresses *starts, bool *is_complete);

// In no order. The symbol's text lasts only for the call.
typedef Error *SymbolVisitor(void *context, const Symbol *symbol);
MUST_CHECK Error *symbols_visit_functions(Object *object, SymbolVisitor *visit, void *context);

// Of several names for one function, the one that its callers would write has the lowest rank.
uint64_t symbol_rank(const Symbol *symbol);
