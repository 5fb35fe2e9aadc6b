// Folded stacks: "root;...;leaf VALUE" a line, sorted, exact and unpruned.
#pragma once

#include <stdio.h>

#include "profile/slice.h"

MUST_CHECK Error *folded_write(FILE *stream, const Slice *slice);
