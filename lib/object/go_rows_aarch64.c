#include "object/go_rows.h"

// A frame has its return address at the bottom, and the caller's frame pointer just below that.
GoFrameLayout go_frame_layout(int32_t size)
{
    return (GoFrameLayout){size, -size, size ? -size - 8 : 0};
}
