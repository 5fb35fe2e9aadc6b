// The part of TOML that a flat list of settings needs: bare keys, with strings of one line, decimal
// numbers, booleans and arrays of those. Tables and all else are refused, and never guessed at.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct {
    const char *key, *value;
} TomlEntry;

// Zeroed is empty.
typedef struct {
    VECTOR(TomlEntry) entries; // an array gives one for each item
    Arena texts;
} Toml;

// An error gives the line's number but none of its text, which may be a secret.
MUST_CHECK Error *toml_parse(Toml *toml, Bytes bytes);
void toml_free(Toml *toml);
