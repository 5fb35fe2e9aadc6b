// Finds the recorder of this process.
#pragma once

// Each gives a descriptor of the session's memory, which the caller closes, or a negative number.
int join_by_name(const char *name);

// For a process that was told no name: asks its ancestors.
int join_by_ancestry(void);
