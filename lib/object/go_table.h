// Go's own table of functions (.gopclntab), which even a stripped program keeps. Go 1.18 and later.
#pragma once

#include "object/elf_file.h"

typedef struct GoTable {
    bool has_start_lines; // since Go 1.20
    uint8_t quantum;      // the size of the smallest instruction
    uint64_t text, function_count;
    Bytes names, units, files, steps, functions;
    Bytes function_data; // which holds the trees of inlined calls
} GoTable;

// *table is NULL if the object is not of Go. It lasts as long as the object.
MUST_CHECK Error *object_go_table(Object *object, const GoTable **table);

enum {
    GO_TOP_FRAME = 1,    // nothing calls it
    GO_WRITES_STACK = 2, // it sets the stack pointer, perhaps to another stack
};

typedef struct {
    const char *name;
    uint64_t entry;
    uint32_t start_line; // or 0
    uint8_t flags;
    // Offsets into the table's parts.
    uint32_t frame_sizes, file_steps, line_steps, inline_steps, unit, inline_tree;
} GoFunction;

// False for an address outside Go's code.
bool go_find_function(const GoTable *table, uint64_t address, GoFunction *function);

// The bytes that the function has put on the stack at `address`, or -1.
int32_t go_frame_size(const GoTable *table, const GoFunction *function, uint64_t address);

typedef struct {
    const char *name, *file;
    uint32_t line, start_line;
    uint64_t call_site; // of an inlined function: an address whose frame is its caller's; else 0
} GoFrame;

// The innermost frame at an address.
GoFrame go_frame_at(const GoTable *table, const GoFunction *function, uint64_t address);
