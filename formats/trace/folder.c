#include "formats/trace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define PREFIX "dprof-"
#define DATE_FORMAT PREFIX "%Y%m%dT%H%M%S."

FolderFile folder_file_for(uint64_t start, uint64_t end, uint32_t recorder)
{
    start -= start % NS_PER_MS;
    uint64_t length_ms = end > start ? (end - start - 1) / NS_PER_MS + 1 : 1;
    FolderFile file = {start, start + length_ms * NS_PER_MS, recorder};
    struct tm parts = {0};
    gmtime_r(&(time_t){(time_t)(start / NS_PER_SECOND)}, &parts);
    size_t used = strftime(file.name, sizeof file.name, DATE_FORMAT, &parts);
    snprintf(file.name + used, sizeof file.name - used, "%03uZ-%" PRIu64 "ms-%08" PRIx32 ".data",
             (unsigned)(start % NS_PER_SECOND / NS_PER_MS), length_ms, recorder);
    return file;
}

static bool take_number(const char **text, int base, const char *suffix, uint64_t *number)
{
    char *end;
    *number = strtoull(*text, &end, base);
    if (strncmp(end, suffix, strlen(suffix)) != 0)
        return false;
    *text = end + strlen(suffix);
    return true;
}

bool folder_file_parse(const char *name, FolderFile *file)
{
    // Their sum stays within an int64_t.
    static const uint64_t LATEST_SECOND = 8000000000, LONGEST_MS = 1000000000000;
    struct tm parts = {0};
    const char *rest = strptime(name, DATE_FORMAT, &parts);
    uint64_t ms, length_ms, recorder;
    if (!rest || !take_number(&rest, 10, "Z-", &ms) || !take_number(&rest, 10, "ms-", &length_ms) ||
        !take_number(&rest, 16, ".data", &recorder))
        return false;
    uint64_t second = (uint64_t)timegm(&parts);
    if (second > LATEST_SECOND || ms >= NS_PER_SECOND / NS_PER_MS || length_ms > LONGEST_MS)
        return false;
    uint64_t start = second * NS_PER_SECOND + ms * NS_PER_MS;
    *file = folder_file_for(start, start + length_ms * NS_PER_MS, (uint32_t)recorder);
    return strcmp(file->name, name) == 0;
}

bool folder_file_goes_back(const FolderFile *file, const FolderFile *previous)
{
    return file->start < previous->start || file->start + NS_PER_SECOND < previous->end;
}

static int earlier_first(const void *left, const void *right)
{
    const FolderFile *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: strcmp(a->name, b->name);
}

Error *folder_list(const char *path, FolderFiles *files)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno(errno, "cannot list %s", path);
    Error *error = NULL;
    FolderFile file;
    for (const struct dirent *entry; !error && (entry = readdir(folder));)
        if (folder_file_parse(entry->d_name, &file))
            error = vector_push(files, file);
    closedir(folder);
    vector_sort(files, earlier_first);
    return error;
}
