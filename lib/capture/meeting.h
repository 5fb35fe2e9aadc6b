// Both ends of the socket in abi/meeting.h.
#pragma once

#include "abi/meeting.h"
#include "base/vector.h"

typedef struct {
    int fd;
    struct ucred peer;
    bool has_asked;
    MeetingRequest request;
} Visitor;

// Zeroed is closed.
typedef struct {
    bool is_open;
    int listener;
    int events; // readable when meeting_receive has something to do
    VECTOR(Visitor) visitors;
} Meeting;

typedef struct {
    char text[MEETING_LONGEST_NAME];
} MeetingName;

// A new one, for this process.
MeetingName meeting_make_name(void);

MUST_CHECK Error *meeting_open(Meeting *meeting, const char *name);
void meeting_close(Meeting *meeting);

// Takes in connections and their requests, without waiting.
MUST_CHECK Error *meeting_receive(Meeting *meeting);

// Answers, with a descriptor or without.
void meeting_give_descriptor(const Visitor *visitor, int fd);
void meeting_answer(const Visitor *visitor, const MeetingAnswer *answer);

// Hangs up on all who have asked.
void meeting_dismiss(Meeting *meeting);

// Asks each recorder of this user's, or of anyone's for root, until one records the process.
MUST_CHECK Error *meeting_ask_for_snapshot(uint32_t pid, const char *label, MeetingAnswer *answer);
