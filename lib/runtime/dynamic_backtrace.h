#pragma once

// Hides the thunks from callers of _Unwind_Backtrace, such as Rust's and C++'s stack traces.
void backtrace_take_over_unwinder(void);
