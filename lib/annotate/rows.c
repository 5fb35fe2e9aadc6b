#include "annotate/rows.h"

AnnotationRow row_of_kind(RowKind kind)
{
    return (AnnotationRow){kind, .text = "", .remark = "", .file = "", .callee = NO_ID};
}

void row_add_cost(AnnotationRow *row, const PlaceCost *cost)
{
    row->self = value_add(row->self, cost->self);
    row->total = value_add(row->total, cost->total);
    if (cost->callee != NO_ID)
        row->callee = cost->callee;
}

Error *annotation_keep(Annotation *annotation, const char *text, const char **kept)
{
    return strings_keep(&annotation->strings, text, kept);
}
