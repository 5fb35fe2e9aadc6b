// The values that a user names with -A and -R, in uftrace's notation.
#pragma once

#include "abi/values.h"
#include "formats/trace/signature.h"
#include "object/prototype.h"

// How one value is taken and shown.
typedef struct {
    ValueFormat format;
    ValueTake take;
    uint8_t size;
    uint32_t number;  // the N of argN and fpargN; 0 for the result
    ValuePlace place; // of an argument
} ValueSpec;

typedef VECTOR(ValueSpec) ValueSpecs;

// Tells a spec, good or bad, from a module's name.
bool value_spec_is_meant(const char *text);

// argN[/FORMAT[BITS]][%PLACE], fpargN[/BITS][%PLACE] or retval[/FORMAT[BITS]].
MUST_CHECK Error *value_spec_parse(const char *text, ValueSpec *spec);
