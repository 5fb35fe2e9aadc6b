// Starts the dprof program in such a way that the process cannot tell: it is no child, sends no
// SIGCHLD, and runs no fork handler. This is safe in a signal handler, but may change errno.
#pragma once

// Runs `dprof argument`, from beside this library, in ../bin from there, or on PATH. Gives a socket
// that is its standard input, or a negative errno value.
int launch_dprof(const char *argument);
