#include "space/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

typedef struct {
    char text[64];
} EntryPath;

static EntryPath entry_path(uint32_t pid, const char *entry)
{
    EntryPath path;
    if (pid)
        snprintf(path.text, sizeof path.text, "/proc/%u/%s", pid, entry);
    else
        snprintf(path.text, sizeof path.text, "/proc/self/%s", entry);
    return path;
}

static Error *read_entry(uint32_t pid, const char *entry, Buffer *contents)
{
    return file_read_all(entry_path(pid, entry).text, contents);
}

// For a line that one reading gives whole, where there may be thousands of them. Gives its size.
static size_t read_short_entry(uint32_t pid, const char *entry, char *text, size_t room)
{
    AUTO_CLOSE int fd = open(entry_path(pid, entry).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(fd, text, room - 1));
    size = LARGER(size, 0);
    text[size] = '\0';
    return (size_t)size;
}

Error *proc_read_mappings(uint32_t pid, MappingVisitor *visit, void *context)
{
    SCOPED(buffer_free) Buffer contents = {0};
    TRY(read_entry(pid ? proc_find_live_thread(pid) : 0, "maps", &contents));
    char *rest = (char *)buffer_text(&contents);
    TRY(buffer_check(&contents));
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *access = strchrnul(line, ' ');
        if (strnlen(access, 4) < 4 || access[3] != 'x')
            continue;
        MappingEvent event = {.pid = pid};
        uint64_t end;
        int path_at = 0;
        // NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit their types
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &event.start,
                   &end, &event.offset, &event.inode, &path_at) != 4)
            continue;
        event.size = end - event.start;
        event.path = line + path_at;
        TRY(visit(context, &event));
    }
    return NULL;
}

static Error *list_numbered_entries(const char *path, IdVector *ids)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? NULL : error_from_errno(errno, "cannot read %s", path);
    Error *error = NULL;
    for (const struct dirent *entry; !error && (entry = readdir(folder));)
        if (isdigit((unsigned char)*entry->d_name))
            error = vector_push(ids, (uint32_t)strtoul(entry->d_name, NULL, 10));
    closedir(folder);
    return error;
}

Error *proc_list_threads(uint32_t pid, IdVector *tids)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task", pid);
    tids->count = 0;
    return list_numbered_entries(path, tids);
}

Error *proc_list_processes(IdVector *pids)
{
    return list_numbered_entries("/proc", pids);
}

Error *proc_read_ids(const char *path, IdVector *ids)
{
    SCOPED(buffer_free) Buffer contents = {0};
    TRY(file_read_all(path, &contents));
    char *end;
    for (const char *at = buffer_text(&contents);; at = end) {
        uint32_t id = (uint32_t)strtoul(at, &end, 10);
        if (end == at)
            return buffer_check(&contents);
        TRY(vector_push(ids, id));
    }
}

static uint32_t read_parent(uint32_t pid)
{
    char text[256];
    read_short_entry(pid, "stat", text, sizeof text);
    const char *name_end = strrchr(text, ')'), *state = name_end ? strchr(name_end, ' ') : NULL;
    const char *parent = state ? strchr(state + 1, ' ') : NULL;
    return parent ? (uint32_t)strtoul(parent, NULL, 10) : 0;
}

// A folder of /proc has a link for each task in it, and a few more.
static uint64_t count_links(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_nlink : 0;
}

static Error *find_children_among_all(uint32_t pid, IdVector *pids)
{
    AUTO_VECTOR IdVector all = {0};
    TRY(error_tolerate(proc_list_processes(&all)));
    VECTOR_EACH (other, &all)
        if (*other != pid && read_parent(*other) == pid)
            TRY(vector_push(pids, *other));
    return NULL;
}

// Each thread has a list of its own, so it may be quicker to ask every process for its parent.
Error *proc_list_children(uint32_t pid, IdVector *pids)
{
    if (count_links(entry_path(pid, "task").text) > count_links("/proc"))
        return find_children_among_all(pid, pids);
    AUTO_VECTOR IdVector tids = {0};
    TRY(error_tolerate(proc_list_threads(pid, &tids)));
    VECTOR_EACH (tid, &tids) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%u/task/%u/children", pid, *tid);
        TRY(error_tolerate(proc_read_ids(path, pids)));
    }
    return NULL;
}

// In bytes; zeroed if the thread is gone.
typedef struct {
    uint64_t mapped, resident, shared;
} MemoryUse;

static MemoryUse read_memory_use(uint32_t tid)
{
    SCOPED(buffer_free) Buffer contents = {0};
    error_free(read_entry(tid, "statm", &contents));
    char *at = (char *)buffer_text(&contents);
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t mapped = strtoull(at, &at, 10), resident = strtoull(at, &at, 10);
    return (MemoryUse){mapped * page, resident * page, strtoull(at, NULL, 10) * page};
}

// A thread that has ended has no memory, and anyone may see that.
static bool has_memory(uint32_t tid)
{
    return read_memory_use(tid).mapped != 0;
}

uint32_t proc_find_live_thread(uint32_t pid)
{
    if (has_memory(pid))
        return pid;
    AUTO_VECTOR IdVector tids = {0};
    error_free(proc_list_threads(pid, &tids));
    VECTOR_EACH (tid, &tids)
        if (*tid != pid && has_memory(*tid))
            return *tid;
    return pid;
}

Error *proc_read_command(uint32_t pid, Buffer *words)
{
    TRY(read_entry(proc_find_live_thread(pid), "cmdline", words));
    // A program may have written a title over them.
    if (buffer_size(words) && *vector_last(&words->bytes))
        buffer_put(words, "", 1);
    // What is left of their room then reads as empty words.
    while (buffer_size(words) > 1 && !words->bytes.items[buffer_size(words) - 2])
        words->bytes.count--;
    return buffer_check(words);
}

void proc_read_name(uint32_t tid, char name[TASK_NAME_SIZE])
{
    char text[TASK_NAME_SIZE + 1]; // the last byte read is the newline, or does not fit
    size_t size = read_short_entry(tid, "comm", text, sizeof text);
    if (size > 1)
        snprintf(name, TASK_NAME_SIZE, "%.*s", (int)size - 1, text);
}

// Fields count from 1, as in proc(5). The second is the name, which may hold anything.
static char *read_stat_field(uint32_t pid, int field, Buffer *contents)
{
    error_free(read_entry(pid, "stat", contents));
    char *at = strrchr(buffer_text(contents), ')');
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at;
}

bool proc_stack_is_own(uint32_t pid, uint32_t tid, uint64_t start, uint64_t size)
{
    enum { FIELD_STACK_START = 28 };
    SCOPED(buffer_free) Buffer contents = {0};
    const char *field = tid == pid ? read_stat_field(pid, FIELD_STACK_START, &contents) : NULL;
    uint64_t top = 0;
    if (field && strtoull(field, NULL, 10) - start < size)
        return true;
    // glibc keeps a thread's list of robust mutexes above its stack, in the same mapping.
    return tid != pid && syscall(SYS_get_robust_list, tid, &top, &(size_t){0}) == 0 &&
           top - start < size;
}

bool proc_read_times(uint32_t pid, bool with_children, uint64_t *user, uint64_t *system)
{
    enum { FIELD_USER_TIME = 14 };
    SCOPED(buffer_free) Buffer contents = {0};
    char *at = read_stat_field(pid, FIELD_USER_TIME, &contents);
    if (!at)
        return false;
    uint64_t tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    *user = *system = 0;
    for (int own_then_children = 0; own_then_children <= with_children; own_then_children++) {
        *user += strtoull(at, &at, 10) * tick;
        *system += strtoull(at, &at, 10) * tick;
    }
    return true;
}

size_t proc_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)address, size};
    ssize_t done = process_vm_readv((pid_t)pid, &here, 1, &there, 1, 0);
    if (done < 0 && errno == ESRCH)
        done = process_vm_readv((pid_t)proc_find_live_thread(pid), &here, 1, &there, 1, 0);
    return done > 0 ? (size_t)done : 0;
}

bool proc_write_memory(uint32_t pid, uint64_t address, const void *bytes, size_t size)
{
    struct iovec here = {(void *)bytes, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_writev((pid_t)proc_find_live_thread(pid), &here, 1, &there, 1, 0) ==
           (ssize_t)size;
}

static uint32_t last_number_of(const char *status, const char *label, uint32_t fallback)
{
    const char *line = strstr(status, label);
    const char *tab = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;
    return tab ? (uint32_t)strtoul(tab, NULL, 10) : fallback;
}

TaskOrigin proc_read_origin(uint32_t pid)
{
    SCOPED(buffer_free) Buffer contents = {0};
    error_free(read_entry(pid, "status", &contents));
    const char *status = buffer_text(&contents);
    return (TaskOrigin){last_number_of(status, "\nNSpid:", pid),
                        last_number_of(status, "\nUid:", geteuid()),
                        last_number_of(status, "\nTgid:", pid)};
}

TaskStatus proc_read_status(uint32_t tid)
{
    static const char label[] = "\nState:\t";
    SCOPED(buffer_free) Buffer contents = {0};
    error_free(read_entry(tid, "status", &contents));
    const char *status = buffer_text(&contents), *state = strstr(status, label);
    if (!state)
        return (TaskStatus){0};
    const char *caught = strstr(status, "\nSigCgt:");
    return (TaskStatus){state[strlen(label)], last_number_of(status, "\nTgid:", 0),
                        last_number_of(status, "\nTracerPid:", 0),
                        last_number_of(status, "\nvoluntary_ctxt_switches:", 0),
                        caught ? strtoull(strchr(caught, ':') + 1, NULL, 16) : 0};
}

// The file has the call's number, its arguments unless the number is -1, and then sp and pc.
int proc_read_call(uint32_t tid, ProcCall *call)
{
    char text[256], *at;
    snprintf(text, sizeof text, "/proc/%u/task/%u/syscall", tid, tid);
    AUTO_CLOSE int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    if (size <= 0)
        return size ? errno : ESRCH;
    text[size] = '\0';
    *call = (ProcCall){strtol(text, &at, 10)};
    if (at == text)
        return EAGAIN;
    for (size_t i = 0; call->number >= 0 && i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return 0;
}

uint64_t proc_read_pid_namespace(uint32_t tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/ns/pid", tid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t proc_read_resident(uint32_t pid)
{
    return read_memory_use(pid).resident;
}

uint64_t proc_read_anonymous(uint32_t pid)
{
    MemoryUse use = read_memory_use(pid);
    return use.resident - SMALLER(use.resident, use.shared);
}
