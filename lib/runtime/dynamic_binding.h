// Puts wrappers between a dynamically linked program and whichever allocator it has.
//
// Only the standard functions are exported. Exporting the others would make mallocx exist for
// programs that test for it, and override the operator new of a plugin. They are taken over in the
// library that defines them instead, by changing its symbol table and the slots already bound to
// it. The standard ones get that too, since RTLD_DEEPBIND looks past a preloaded library.
#pragma once

#include "runtime/system.h"

enum { MOST_BINDINGS = 128 };

typedef void Code(void);

typedef struct {
    const char *name;
    Code *wrapper;
    bool is_exported;
} Binding;

// Sets real[i] to what bindings[i] would be without the runtime, where there is such a function.
void binding_find_real(const Binding *bindings, size_t count, Code **real);

// Does nothing unless the runtime's malloc is the one that the program gets.
void binding_take_over(const Binding *bindings, size_t count, Code *const *real);

// Takes over one function, whatever the allocator.
void binding_redirect_slots(const Binding *binding, Code *real);
