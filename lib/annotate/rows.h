// What the parts of lib/annotate share for making rows.
#pragma once

#include "annotate/annotate.h"
#include "annotate/costs.h"

// A row with empty texts and no costs.
AnnotationRow row_of_kind(RowKind kind);

// Adds the cost, and takes its callee if it has one.
void row_add_cost(AnnotationRow *row, const PlaceCost *cost);

// Points *kept at a copy of the text that lasts as long as the annotation.
MUST_CHECK Error *annotation_keep(Annotation *annotation, const char *text, const char **kept);
