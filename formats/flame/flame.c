#include "formats/flame/flame.h"

#include "formats/flame/svg.h"

enum { MOST_AUTOMATIC_BOXES = 25000 };
static const double LEAST_PIXELS = 0.1;

static Error *lay_out(FlameLayout *layout, CallTree *tree, const FlameOptions *options)
{
    if (options->min_percent >= 0)
        return flame_layout_build(layout, tree, options->min_percent, SIZE_MAX);
    for (double percent = 100 * LEAST_PIXELS / (double)options->width;;) {
        TRY(flame_layout_build(layout, tree, percent, MOST_AUTOMATIC_BOXES));
        if (layout->boxes.count <= MOST_AUTOMATIC_BOXES)
            return NULL;
        percent *= 1.5;
    }
}

Error *flame_write(FILE *stream, Profile *profile, const Slice *slice, const FlameOptions *options)
{
    SCOPED(shortened_free) Shortened shortened = {0};
    TRY(shorten_stacks(&shortened, profile, slice));
    SCOPED(call_tree_free) CallTree tree = {0};
    TRY(call_tree_init(&tree, shortened.deepest ? &shortened.slice : slice,
                       options->inverted ? TREE_CALLERS : TREE_CALLEES, NO_ID));
    SCOPED(flame_layout_free) FlameLayout layout = {0};
    TRY(lay_out(&layout, &tree, options));
    return flame_svg_write(stream, &(FlamePicture){slice, options, &layout, &shortened});
}
