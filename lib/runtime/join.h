// Finds the recorder of this process.
#pragma once

#include "abi/meeting.h"

// Each gives a descriptor of the session's memory, which the caller closes, or a negative number.
int join_by_name(const char *name);

// For a process that was told no name: asks its ancestors.
int join_by_ancestry(void);

// Gives the connection on which the answer comes within that time, or a negative number.
int join_send_request(const char *name, const MeetingRequest *request, int seconds);
void join_set_patience(int connection, int seconds);
int join_receive_descriptor(int connection);
