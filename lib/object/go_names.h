// Names, lines and inlined calls from Go's table.
#pragma once

#include "object/addresses.h"
#include "object/go_table.h"
#include "object/names.h"

// Fills in the places that lie in Go's code.
MUST_CHECK Error *go_resolve(const GoTable *table, const Addresses *addresses, Names *names);
