// For programs whose allocations are known by construction.
//
// A case that is recorded with --heap=2 takes the paths of a sampled recording, and still has exact
// answers: a block of 64 bytes or more is missed once in 10^14 times.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Always a frame of its own, under its own name.
#define SITE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), _exit(1)))

// Storing a block here keeps the compiler from leaving out its allocation.
static __thread void *volatile held __attribute__((unused, tls_model("initial-exec")));

static inline void await_child(pid_t pid)
{
    int status;
    REQUIRE(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
}

static inline void run_thread(void *(*start)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, attributes, start, NULL) == 0);
    pthread_join(thread, NULL);
}
