#include "object/go_rows.h"

// The size leaves out the return address, and the frame pointer is saved just below that.
GoFrameLayout go_frame_layout(int32_t size)
{
    return (GoFrameLayout){size + 8, -8, size ? -16 : 0};
}
