// Finds the prototypes of an object's functions in its debug information.
#pragma once

#include "object/layout.h"
#include "object/prototype.h"

typedef struct Prototypes Prototypes;

// Gives NULL if there is no debug information that can be read. `pulse` is called now and then.
MUST_CHECK Error *prototypes_open(Object *object, void (*pulse)(void *), void *pulse_context,
                                  Prototypes **prototypes);
void prototypes_close(Prototypes *prototypes);

// The prototype is zeroed if the function has none, and otherwise good until the next call.
MUST_CHECK Error *prototypes_find(Prototypes *prototypes, const LayoutFunction *function,
                                  Prototype *prototype);
