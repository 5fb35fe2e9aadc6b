#pragma once

// Hides the thunks from callers of _Unwind_Backtrace, such as Rust's and C++'s stack traces.
void backtrace_take_over_unwinder(void);

// dlopen and its like go by their caller, and a library that is not patched may reach them by a
// jump.
void backtrace_take_over_loader(void);
