// Folded stacks: "root;...;leaf VALUE" a line, sorted, exact and unpruned.
// With a base, a line ends in two values: "BEFORE AFTER".
#pragma once

#include <stdio.h>

#include "profile/slice.h"

MUST_CHECK Error *folded_write(FILE *stream, const Slice *slice);
