// A function's signature: how to read the values of its calls. It is a series of fields, first the
// result's and then one for each argument.
#pragma once

#include "base/cursor.h"

typedef enum {
    // These take nothing from the values.
    VALUE_NONE,      // there is no result
    VALUE_UNKNOWN,   // its place is not certain
    VALUE_AGGREGATE, // a struct, passed whole
    VALUE_MORE,      // further arguments

    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_HEX,
    VALUE_OCTAL,
    VALUE_POINTER,
    VALUE_BOOL,
    VALUE_CHAR,
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_FORMATS,
} ValueFormat;

typedef struct {
    ValueFormat format;
    uint64_t size;
    const char *name;  // "" for none
    Bytes constant;    // if not empty, the value of every call, which then have none for this field
    Bytes enumerators; // made by signature_put_enumerator
} SignatureField;

void signature_put_field(Buffer *signature, const SignatureField *field);

// False at the end, and at damage. A format from a later version is given as VALUE_FORMATS.
bool signature_next_field(Cursor *signature, SignatureField *field);

// Only the bits that fit in `size` bytes count, here and in the next.
void signature_put_enumerator(Buffer *enumerators, uint64_t size, uint64_t value, const char *name);

// NULL if there is none.
const char *signature_find_enumerator(const SignatureField *field, uint64_t value);

// For SignatureField.constant.
void signature_put_constant(Buffer *constant, ValueFormat format, uint64_t size, uint64_t value);

typedef struct {
    uint64_t number; // for a string, its address if it has no text
    Bytes bytes;     // of a float or a string
    bool has_text, is_cut;
} TraceValue;

// Reads the field's value, from its constant or else from `values`. False if it is missing.
bool signature_read_value(const SignatureField *field, Cursor *values, TraceValue *value);
