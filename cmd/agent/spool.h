// The folder in which parcels wait, one to a file. Several agents of one service may share it: a
// file appears whole, and whoever sends or removes it holds its lock.
#pragma once

#include "cmd/agent/destinations.h"

typedef struct {
    char name[64];
    uint64_t made_unix_ns;
    uint64_t addressee; // see upload_spool_addressee; 0 while it is being written
} SpoolEntry;

typedef struct {
    int fd;
    VECTOR(SpoolEntry) entries; // the oldest first
} UploadSpool;

// Makes the service's own folder inside `parent`, or for NULL in the first usual place that can be
// written to.
MUST_CHECK Error *upload_spool_find(const char *parent, const char *service, char **path);

// Lists the folder, which it makes again if it is gone. Close it even after a failure.
MUST_CHECK Error *upload_spool_open(UploadSpool *spool, const char *path);
void upload_spool_close(UploadSpool *spool);

// Stands for the server, the tenant and the credentials, so that a parcel goes only where it was
// meant to: a key alone may choose the account.
uint64_t upload_spool_addressee(const Destination *to);

// The bytes of the disk that it takes or would take.
uint64_t upload_spool_entry_size(const UploadSpool *spool, const SpoolEntry *entry);
uint64_t upload_spool_parcel_size(const Parcel *parcel);

// It is not added to the list.
MUST_CHECK Error *upload_spool_add(UploadSpool *spool, uint64_t addressee, const Parcel *parcel);

// Gives a descriptor that holds the lock, or -1 if another process has the entry or has removed it.
MUST_CHECK Error *upload_spool_claim(const UploadSpool *spool, const SpoolEntry *entry, int *claim);

// The error's code is EBADMSG if the file is damaged or another user's.
MUST_CHECK Error *upload_spool_read(int claim, Parcel *parcel);
MUST_CHECK Error *upload_spool_remove(const UploadSpool *spool, const SpoolEntry *entry);
