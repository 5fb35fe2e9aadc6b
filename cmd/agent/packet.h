// A struct and a descriptor, between two processes of the agent.
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

// It never blocks. `fd` may be -1.
bool packet_send(int socket, void *data, size_t size, int fd);

// `flags` are those of recv. *fd is -1 if none came.
bool packet_receive(int socket, int flags, void *data, size_t size, int *fd);
