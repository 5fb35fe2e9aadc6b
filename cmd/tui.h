// What `tui` and `top` share.
#pragma once

#include "cmd/input.h"
#include "tui/tui.h"

// On stdin and stdout, and reading again from options->path.
TuiSession tui_session_for(Input *input, InputOptions *options, Syntax syntax);
