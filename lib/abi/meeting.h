// How a process finds a recorder.
//
// A recording has a name: the recorder's pid, a dot and a random number. The recorder holds the
// runtime and the session's memory open at fixed descriptors, which its descendants reach through
// /proc. Those that may not, and `dprof snapshot`, ask at an abstract socket.
#pragma once

#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define MEETING_VARIABLE "DPROF_RECORDING"
// Before the name, for both the socket and the memfd.
#define MEETING_PREFIX "dprof/"
#define RUNTIME_FILE_NAME "libdprof.so"

enum {
    MEETING_RUNTIME_FD = 200, // also in dprof.h, and so in users' programs
    MEETING_SESSION_FD = 201,
    MEETING_LONGEST_NAME = 40,
    MEETING_LABEL_SIZE = 256,
};

typedef enum {
    MEETING_JOIN = 1,     // the answer brings the session's descriptor
    MEETING_SNAPSHOT = 2, // the answer comes once the trace can be read up to the snapshot
} MeetingRequestKind;

// One packet each way. A recorder that does not record the process hangs up.
typedef struct {
    uint32_t kind, pid;
    char label[MEETING_LABEL_SIZE];
} MeetingRequest;

typedef struct {
    char label[MEETING_LABEL_SIZE];
    char trace_path[4096];
    uint32_t has_heap;
    char failure[512]; // why the trace could not be written, if it could not
} MeetingAnswer;

// Returns the address's size.
static inline socklen_t meeting_address(const char *name, struct sockaddr_un *address)
{
    size_t length = strnlen(name, MEETING_LONGEST_NAME);
    *address = (struct sockaddr_un){AF_UNIX, "\0" MEETING_PREFIX};
    memcpy(address->sun_path + sizeof MEETING_PREFIX, name, length);
    return (socklen_t)(sizeof address->sun_family + sizeof MEETING_PREFIX + length);
}
