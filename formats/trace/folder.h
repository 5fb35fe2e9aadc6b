// The files of a folder of traces. A name tells when its trace was recorded and by whom, so that
// neither a reader nor the rotation opens a file that it does not need:
//
//   dprof-20261225T031000.250Z-59000ms-5f3a9c1e.data
#pragma once

#include "base/units.h"
#include "base/vector.h"

typedef struct {
    uint64_t start, end; // in ns since 1970; a name keeps them to the millisecond, rounded outward
    uint32_t recorder;   // the same for all windows of one unbroken recording
    char name[64];
    int held_fd; // only in ReplayOptions.held_files
} FolderFile;

typedef struct FolderFiles {
    FolderFile *items;
    size_t count, capacity;
} FolderFiles;

FolderFile folder_file_for(uint64_t start, uint64_t end, uint32_t recorder);

// False for any name that folder_file_for does not make.
bool folder_file_parse(const char *name, FolderFile *file);

// Whether the clock was set back between two windows of one agent.
bool folder_file_goes_back(const FolderFile *file, const FolderFile *previous);

// Fills an empty list, in order of their starts. Other files are passed over.
MUST_CHECK Error *folder_list(const char *path, FolderFiles *files);
