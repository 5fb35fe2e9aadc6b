// The arguments and results of traced calls, as text.
#pragma once

#include "base/buffer.h"

// `signature` is the function's and `values` the event's; both come from the trace, and `values`
// may be cut short. What is appended is ready to show: escaped, and on one line.

// Such as: 1, "x"
void values_put_arguments(Bytes signature, Bytes values, Buffer *out);
void values_put_result(Bytes signature, Bytes values, Buffer *out);
