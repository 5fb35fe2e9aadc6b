// The listing of `dprof annotate`.
#pragma once

#include "annotate/annotate.h"
#include "formats/text/style.h"

MUST_CHECK Error *annotation_write(const TextOutput *out, const Slice *slice, uint32_t function,
                                   const Annotation *annotation);
