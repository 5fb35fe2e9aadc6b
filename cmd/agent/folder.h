// Keeps each window in a folder, as a trace with its names, and deletes the oldest.
#pragma once

#include "cmd/agent/window.h"
#include "cmd/options.h"

// Zeroed is no folder.
typedef struct {
    const char *path;
    uint64_t max_age, max_size; // in ns and bytes; 0 until they are settled
} FolderOptions;

extern const Option folder_options[];

// For the command line: the limits need a folder. It fills in their defaults.
MUST_CHECK Error *folder_settle_options(FolderOptions *options);

typedef struct {
    const FolderOptions *options;
    uint32_t recorder; // tells this recording's files from those of others
} Folder;

// Once for each recording, so for each worker. It does not touch the disk.
Folder folder_for_recording(const FolderOptions *options);

// Makes the folder if need be, and checks that it can be written to.
MUST_CHECK Error *folder_prepare(const FolderOptions *options);

// Finds the window's names, so call it in a process that may grow and take its time. *kept
// becomes a descriptor of the new file, which is faster to read than the window.
MUST_CHECK Error *folder_keep(const Folder *folder, const Window *window, int *kept);
