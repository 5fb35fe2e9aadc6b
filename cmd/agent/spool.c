#include "cmd/agent/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/deflate.h"
#include "base/place.h"
#include "base/sha256.h"

// A file is the magic, then the query, the headers and the body, each after its size as a varint,
// and then the CRC-32 of all that. Its name is the time, the writer's PID and the addressee.
static const char MAGIC[] = "dprof upload 1\n";
#define NAME_FORMAT "%016" PRIx64 "-%08" PRIx32 "-%016" PRIx64 ".upload"

enum { BLOCK_SIZE = 4096, MOST_FRAMING = 64 };

static SpoolEntry make_entry(uint64_t made_unix_ns, uint32_t pid, uint64_t addressee)
{
    SpoolEntry entry = {.made_unix_ns = made_unix_ns, .addressee = addressee};
    snprintf(entry.name, sizeof entry.name, NAME_FORMAT, made_unix_ns, pid, addressee);
    return entry;
}

static bool parse_name(const char *name, SpoolEntry *entry)
{
    uint64_t numbers[3];
    char *at = (char *)name;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = strtoull(at + (*at == '-'), &at, 16);
    *entry = make_entry(numbers[0], (uint32_t)numbers[1], numbers[2]);
    return strcmp(entry->name, name) == 0;
}

static Error *cannot(const char *verb, const char *path, Error *cause)
{
    return error_advise(error_wrap(cause, "cannot %s the spool %s", verb, path),
                        "choose a folder with --spool");
}

// What is in it is sent with this user's credentials, so nobody else may put anything there.
static Error *open_folder(const char *path, int *fd)
{
    *fd = -1;
    const char *name = path_base_name(path);
    AUTO_FREE char *parent_path = NULL;
    TRY(memory_format(&parent_path, "%.*s", (int)(name - path), path));
    AUTO_CLOSE int parent = -1;
    TRY(cannot("make", path, folder_open(parent_path, FOLDER_MAKE, &parent)));
    if (mkdirat(parent, name, 0700) != 0 && errno != EEXIST)
        return cannot("make", path, error_of_errno(errno));
    *fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (*fd < 0 || fstat(*fd, &status) != 0 || faccessat(*fd, ".", W_OK, 0) != 0)
        return cannot("use", path, error_of_errno(errno));
    if (status.st_uid != geteuid() || (status.st_mode & S_IWOTH))
        return error_new("others can write to the spool %s; remove it, or choose a folder with "
                         "--spool",
                         path);
    return NULL;
}

static Error *try_parent(const char *parent, const char *service, char **result)
{
    AUTO_FREE char *path = NULL;
    TRY(memory_format(&path, "%s/dprof-spool-%u-%s", parent, geteuid(), service));
    for (char *at = path + strlen(parent) + 1; (at = strchr(at, '/'));)
        *at = '_';
    AUTO_CLOSE int fd = -1;
    TRY(open_folder(path, &fd));
    *result = TAKE(path);
    return NULL;
}

// Under sudo, HOME may be another user's, which root must not litter.
static Error *try_state_folder(const char *service, char **path)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool has_state = state && *state == '/';
    if (!has_state && (!home || *home != '/' || access(home, F_OK) != 0))
        return NULL;
    AUTO_FREE char *parent = NULL;
    TRY(memory_format(&parent, has_state ? "%s/dprof" : "%s/.local/state/dprof",
                      has_state ? state : home));
    AUTO_CLOSE int fd = -1;
    Error *error = folder_open(parent, FOLDER_MAKE | FOLDER_PRIVATE, &fd);
    return error_tolerate(error ?: try_parent(parent, service, path));
}

Error *upload_spool_find(const char *parent, const char *service, char **path)
{
    if (parent)
        return try_parent(parent, service, path);
    *path = NULL;
    TRY(try_state_folder(service, path));
    const char *const others[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(others) && !*path; i++)
        if (others[i] && *others[i] == '/' && access(others[i], F_OK) == 0)
            TRY(error_tolerate(try_parent(others[i], service, path)));
    return *path ? NULL
                 : error_new("no usual place for the spool can be written to; choose a folder with "
                             "--spool");
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const SpoolEntry *)a)->name, ((const SpoolEntry *)b)->name);
}

Error *upload_spool_open(UploadSpool *spool, const char *path)
{
    *spool = (UploadSpool){.fd = -1};
    TRY(open_folder(path, &spool->fd));
    SCOPED(folder_end_listing) DIR *folder = folder_begin_listing(spool->fd);
    if (!folder)
        return error_from_errno(errno, "cannot list the spool %s", path);
    Error *error = NULL;
    SpoolEntry entry;
    for (const struct dirent *item; !error && (item = readdir(folder));)
        if ((item->d_type == DT_REG || item->d_type == DT_UNKNOWN) &&
            parse_name(item->d_name, &entry))
            error = vector_push(&spool->entries, entry);
    vector_sort(&spool->entries, compare_entries);
    return error;
}

void upload_spool_close(UploadSpool *spool)
{
    file_close(&spool->fd);
    vector_free(&spool->entries);
}

uint64_t upload_spool_addressee(const Destination *to)
{
    const char *const parts[] = {to->url, to->socket, to->tenant, to->credential};
    uint64_t id = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *text = parts[i] ? parts[i] : "";
        Sha256 digest = sha256((Bytes){(const uint8_t *)text, strlen(text)});
        uint64_t word;
        memcpy(&word, digest.bytes + i * sizeof word, sizeof word);
        id ^= word;
    }
    return id | 1;
}

static uint64_t in_whole_blocks(uint64_t size)
{
    return (size / BLOCK_SIZE + 1) * BLOCK_SIZE;
}

uint64_t upload_spool_entry_size(const UploadSpool *spool, const SpoolEntry *entry)
{
    struct stat status;
    return fstatat(spool->fd, entry->name, &status, AT_SYMLINK_NOFOLLOW) == 0
               ? in_whole_blocks((uint64_t)status.st_size)
               : 0;
}

uint64_t upload_spool_parcel_size(const Parcel *parcel)
{
    return in_whole_blocks(MOST_FRAMING + buffer_size(&parcel->query) +
                           buffer_size(&parcel->headers) + buffer_size(&parcel->body));
}

static Error *explain_failed_write(Error *cause)
{
    return error_advise(error_wrap(cause, "cannot write to the spool"),
                        "make room there, or choose another folder with --spool");
}

Error *upload_spool_add(UploadSpool *spool, uint64_t addressee, const Parcel *parcel)
{
    SCOPED(buffer_free) Buffer file = {0};
    buffer_put_text(&file, MAGIC);
    const Buffer *const parts[] = {&parcel->query, &parcel->headers, &parcel->body};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_put_sized(&file, parts[i]->bytes.items, buffer_size(parts[i]));
    uint32_t sum = deflate_crc32(buffer_bytes(&file));
    buffer_put(&file, &sum, sizeof sum);
    TRY(buffer_check(&file));

    uint64_t now = clock_ns(CLOCK_REALTIME);
    SpoolEntry draft = make_entry(now, (uint32_t)getpid(), 0);
    SpoolEntry entry = make_entry(now, (uint32_t)getpid(), addressee);
    AUTO_CLOSE int fd =
        openat(spool->fd, draft.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return explain_failed_write(error_from_errno(errno, "cannot make a file"));
    flock(fd, LOCK_EX | LOCK_NB);
    Error *error = file_write_all(fd, buffer_bytes(&file));
    if (!error && renameat(spool->fd, draft.name, spool->fd, entry.name) != 0)
        error = error_from_errno(errno, "cannot rename a file");
    if (error)
        unlinkat(spool->fd, draft.name, 0);
    return explain_failed_write(error);
}

Error *upload_spool_claim(const UploadSpool *spool, const SpoolEntry *entry, int *claim)
{
    *claim = openat(spool->fd, entry->name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    // It then reads as damaged and is removed, and so does not hold up those behind it.
    if (*claim < 0 && (errno == EACCES || errno == ELOOP))
        *claim = openat(spool->fd, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (*claim < 0)
        return errno == ENOENT
                   ? NULL
                   : error_from_errno(errno, "cannot open %s in the spool", entry->name);
    // A file system without locks still serves one agent.
    struct stat status;
    if ((flock(*claim, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fstat(*claim, &status) != 0 || !status.st_nlink)
        file_close(claim);
    return NULL;
}

Error *upload_spool_read(int claim, Parcel *parcel)
{
    struct stat status;
    SCOPED(buffer_free) Buffer file = {0};
    if (fstat(claim, &status) != 0)
        return error_from_errno(errno, "cannot read a file in the spool");
    // The folder's group may be able to write to it, as in a volume of Kubernetes.
    if (status.st_uid != geteuid())
        return error_with_code(
            EBADMSG, "its file in the spool is another user's; check who can write there");
    if (S_ISREG(status.st_mode))
        TRY(vector_resize(&file.bytes, (size_t)status.st_size));
    bool is_read =
        pread(claim, file.bytes.items, buffer_size(&file), 0) == (ssize_t)buffer_size(&file);
    Cursor cursor = cursor_over(buffer_bytes(&file));
    Bytes magic = cursor_bytes(&cursor, strlen(MAGIC));
    Buffer *const parts[] = {&parcel->query, &parcel->headers, &parcel->body};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Bytes part = cursor_sized(&cursor);
        buffer_put(parts[i], part.data, part.size);
        TRY(buffer_check(parts[i]));
    }
    Bytes summed = {cursor.bytes.data, cursor.offset};
    uint32_t sum = cursor_u32(&cursor);
    const char *query = buffer_text(&parcel->query);
    if (!is_read || cursor.failed || sum != deflate_crc32(summed) || (*query && *query != '?') ||
        !bytes_equal(magic, (Bytes){(const uint8_t *)MAGIC, strlen(MAGIC)}))
        return error_with_code(EBADMSG, "its file in the spool is damaged; check the disk");
    return NULL;
}

Error *upload_spool_remove(const UploadSpool *spool, const SpoolEntry *entry)
{
    if (unlinkat(spool->fd, entry->name, 0) != 0 && errno != ENOENT)
        return error_from_errno(errno, "cannot remove %s from the spool", entry->name);
    return NULL;
}
