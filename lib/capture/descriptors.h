// The limit on open files. There is one for each event on each CPU, when attaching even for each
// thread, and one for each file that the target maps.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Raises it to the hard limit, and makes room for many. That is quickest before any thread starts.
void descriptors_allow_more(void);

// Whether it allows so many, after raising the hard limit too where privilege permits.
bool descriptors_allow(uint64_t count);

// Whoever waits for the target to close a pipe must not be kept waiting by the recorder's copy.
// The recorder's own descriptors are those that close on exec.
void descriptors_drop_inherited(void);

// For a new child: closes all but the standard ones and these, of which any may be -1.
void descriptors_keep_only(const int *kept, size_t count);
