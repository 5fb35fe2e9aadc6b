// What a function takes and gives, and where each argument lies as it is entered.
#pragma once

#include "base/vector.h"

typedef enum {
    TYPE_VOID,
    TYPE_OTHER, // a number that cannot be shown, or a type that is not understood
    TYPE_AGGREGATE,
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_BOOL,
    TYPE_CHAR,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_STRING,
    TYPE_SLICE, // Rust's &str
} TypeKind;

typedef struct {
    uint64_t value;
    const char *name;
} Enumerator;

typedef VECTOR(Enumerator) Enumerators;

enum { BYTES_CLASSIFIED = 16 };

typedef struct {
    TypeKind kind;
    uint64_t size, alignment;
    // A bit for each of the first BYTES_CLASSIFIED bytes, by what it is part of.
    uint16_t integer_bytes, float_bytes, long_double_bytes;
    uint8_t float_sizes;           // those of all the floats in it, as bits
    bool is_mixed;                 // it has a member that is no float
    bool is_packed;                // a member is not aligned
    bool is_opaque;                // its members are not all understood
    bool has_vector;               // whose passing depends on the compiler's options
    bool is_pinned, may_be_pinned; // C++ may not copy its bytes, and so passes its address
    uint32_t first_enumerator, enumerator_count;
} ValueType;

typedef enum {
    PLACE_UNKNOWN,
    PLACE_INTEGER_REGISTER, // these two count in the order of the calling convention
    PLACE_VECTOR_REGISTER,
    PLACE_STACK, // in words, from the first that holds an argument
    PLACE_CONSTANT,
} PlaceKind;

typedef struct {
    PlaceKind kind;
    uint64_t number;
} ValuePlace;

typedef struct {
    const char *name; // "" for none
    ValueType type;
    ValuePlace place, length_place; // the second is a slice's
} Parameter;

enum { MOST_PARAMETERS = 24 };

// Zeroed is a function of which nothing is known.
typedef struct {
    ValueType result;
    bool result_is_certain; // it is where the calling convention puts it
    bool has_more;          // arguments than these
    size_t count;
    Parameter parameters[MOST_PARAMETERS];
    const Enumerator *enumerators; // for the types to refer to
} Prototype;

// A number or a pointer of at most 8 bytes.
static inline ValueType scalar_type(TypeKind kind, uint64_t size)
{
    uint16_t bytes = (uint16_t)((1u << size) - 1);
    return (ValueType){kind,
                       size,
                       size,
                       kind == TYPE_FLOAT ? 0 : bytes,
                       kind == TYPE_FLOAT ? bytes : 0,
                       .float_sizes = kind == TYPE_FLOAT ? (uint8_t)size : 0};
}
