// What a reader of traced calls should know besides the figures.
#pragma once

#include "profile/notes.h"

// The cost of tracing, what was left out, and where the threads were at a fatal signal.
MUST_CHECK Error *notes_collect_on_calls(const Slice *slice, Notes *notes);

// "main > parse > scan (3 deep)", as raw text, with at most so many of the innermost functions.
void call_ending_describe(const Profile *profile, const CallEnding *ending, size_t most,
                          Buffer *line);

// "SIGSEGV"
ShortText signal_name(int signal);

// "24.5 ns"
ShortText call_cost_text(const Calls *calls);
