// Asks the debuginfod servers in $DEBUGINFOD_URLS for files by build ID.
//
// libdebuginfod brings libcurl with it, so it is loaded only when a file is first wanted.
#pragma once

#include "object/build_id.h"

typedef struct Fetcher Fetcher;

// `percent` is negative until the size is known. Calls never overlap.
typedef void FetchProgress(void *context, const char *activity, double percent);

// *fetcher stays NULL if no server is named.
MUST_CHECK Error *fetcher_create(Fetcher **fetcher);

// Loads libdebuginfod, and asks no server.
MUST_CHECK Error *fetcher_check_library(void);

// `progress` may be NULL, and so may the fetcher, here and below.
void fetcher_watch(Fetcher *fetcher, FetchProgress *progress, void *context);

// A scope guard.
void fetcher_release(Fetcher **fetcher);

typedef enum { FETCH_DEBUG_FILE, FETCH_BINARY } FetchKind;

// The path of the downloaded file, to be freed; NULL if there is none. Any thread may call it. Once
// a server has failed or kept silent, nothing more is asked.
char *fetcher_fetch(Fetcher *fetcher, FetchKind kind, const BuildId *id, const char *name);

// Why it gave up, with the remedy; or NULL.
const char *fetcher_failure(const Fetcher *fetcher);
