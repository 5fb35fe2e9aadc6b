// How a program was built, as far as that decides what can be seen of it.
#pragma once

#include "object/object.h"

typedef struct {
    bool is_static, is_go, hides_ocaml_heap, holds_runtime;
    bool is_ocaml, has_small_stacks; // the second is OCaml 5
    const char *allocator; // such as "jemalloc", if one is linked in and not wrapped; or NULL
} ObjectTraits;

MUST_CHECK Error *object_traits(Object *object, ObjectTraits *traits);
