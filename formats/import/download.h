// Fetches a profile by the conventions of Go's net/http/pprof.
#pragma once

#include "formats/import/import.h"
#include "net/client.h"

// Zeroed is empty.
typedef struct {
    char *url;
    Buffer name; // the URL without secrets
    HttpReply response;
} Download;

// A URL, or "host:port/path" where no file has that name.
bool download_is_meant(const char *path);

MUST_CHECK Error *download_run(Download *download, const char *path, const ImportOptions *options);
void download_free(Download *download);
