// What the arguments of system calls mean. A form has one letter for each argument, and is stored
// in the trace as the call's signature, so a letter never changes its meaning.
#pragma once

#include "base/common.h"

enum {
    SYSCALL_ARGUMENTS = 6,
    FORM_INT = 'd',
    FORM_LONG = 'l',
    FORM_SIZE = 'u',
    FORM_POINTER = 'x',
    FORM_BITS = 'b',
    FORM_FOLDER = 'D', // a descriptor, or AT_FDCWD
    FORM_MODE = 'm',
    FORM_NEW_MODE = 'M', // counts only if the flags before it create a file
    FORM_OPEN_FLAGS = 'O',
    FORM_DESCRIPTOR_FLAGS = 'N',
    FORM_AT_FLAGS = 't',
    FORM_ACCESS = 'C',
    FORM_WHENCE = 'w',
    FORM_FCNTL = 'n',
    FORM_PROTECTION = 'P',
    FORM_MAP_FLAGS = 'F',
    FORM_ADVICE = 'e',
    FORM_DOMAIN = 'K',
    FORM_SOCKET_TYPE = 'T',
    FORM_MESSAGE_FLAGS = 'G',
    FORM_SIGNAL = 'S',
    FORM_FUTEX = 'U',
    FORM_CLONE_FLAGS = 'c',
    FORM_EPOLL = 'E',
    // What these point to is read at the entry:
    FORM_PATH = 'p',
    FORM_INPUT = 'i',   // the next argument is its size
    FORM_ADDRESS = 'a', // of a socket; likewise
    FORM_WORDS = 'v',   // as argv; kept with a NUL after each
    // And these after a success:
    FORM_OUTPUT = 'o', // the result is its size
    FORM_TEXT = 's',   // it ends in a NUL
    FORM_PEER = 'A',   // a socket's address; the next argument points to its size
    FORM_PAIR = '2',   // of descriptors
    // These come last, and are no arguments:
    FORM_GIVES_POINTER = '>',
    FORM_UNKNOWN = '?',
};

static inline bool form_is_read_at_entry(int letter)
{
    return letter == FORM_PATH || letter == FORM_INPUT || letter == FORM_ADDRESS ||
           letter == FORM_WORDS;
}

static inline bool form_is_read_at_exit(int letter)
{
    return letter == FORM_OUTPUT || letter == FORM_TEXT || letter == FORM_PEER ||
           letter == FORM_PAIR;
}

static inline bool form_is_argument(int letter)
{
    return letter && letter != FORM_GIVES_POINTER && letter != FORM_UNKNOWN;
}

static inline bool syscall_failed(int64_t result)
{
    enum { HIGHEST_ERRNO = 4095 };
    return result < 0 && result >= -HIGHEST_ERRNO;
}

typedef enum { CLASS_NONE, CLASS_FILE, CLASS_NETWORK, CLASS_MEMORY, CLASS_PROCESS } SyscallClass;

typedef struct {
    const char *name, *form;
    SyscallClass class;
} SyscallForm;

// `name` may be NULL.
SyscallForm syscall_form(const char *name);
