// Opens a secret URL in the user's browser.
//
// Any user can read a command line, so the browser is given a private file that leads on to the
// URL.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// Zeroed has opened nothing.
typedef struct {
    char *folder, *file;
    char *command; // its words, each ending in a NUL
    pid_t child;
} Launcher;

// Runs $BROWSER, or on a desktop xdg-open. With neither, it does nothing. The URL needs no escapes.
MUST_CHECK Error *launcher_open(Launcher *launcher, const char *url);

// To be called on SIGCHLD. The error says that the browser failed.
MUST_CHECK Error *launcher_check(Launcher *launcher);

// Removes the file, and leaves the browser running.
void launcher_close(Launcher *launcher);
