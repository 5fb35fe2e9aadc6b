// Lays out the arrows from jumps to their targets. Private to lib/annotate.
#pragma once

#include "annotate/annotate.h"

// Between rows.
typedef struct {
    uint32_t from, to;
} Jump;

typedef VECTOR(Jump) Jumps;

// Jumps to one target share an arrow. Short arrows get the inner lanes, and those that find no
// lane free are not drawn.
MUST_CHECK Error *jumps_lay_out(Annotation *annotation, Jumps *jumps);
