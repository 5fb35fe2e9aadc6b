#include "capture/scope.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "space/proc.h"

bool scope_names(const Scope *scope, uint32_t pid)
{
    VECTOR_EACH (named, &scope->pids)
        if (*named == pid)
            return true;
    return false;
}

Error *scope_excuse(const Scope *scope, uint32_t pid, Error *failure)
{
    return scope->is_loose && pid != *scope->pids.items ? error_tolerate(failure) : failure;
}

static Error *list_members(const char *cgroup, IdVector *pids)
{
    FTS *tree = fts_open((char *[]){(char *)cgroup, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return error_from_errno(errno, "cannot read %s", cgroup);
    Error *error = NULL;
    for (const FTSENT *entry; !error && (entry = fts_read(tree));)
        if (strcmp(entry->fts_name, "cgroup.procs") == 0)
            error = error_tolerate(proc_read_ids(entry->fts_path, pids));
    fts_close(tree);
    return error;
}

Error *scope_list_processes(const Scope *scope, IdVector *pids)
{
    if (scope->is_machine)
        return proc_list_processes(pids);
    if (scope->cgroup)
        return list_members(scope->cgroup, pids);
    VECTOR_EACH (pid, &scope->pids)
        TRY(vector_push(pids, *pid));
    return NULL;
}

Error *scope_describe(const Scope *scope, Buffer *words)
{
    if (scope->pids.count)
        return error_tolerate(proc_read_command(scope->pids.items[0], words));
    const char *word = scope->is_machine ? "whole-machine" : scope->cgroup;
    if (word)
        buffer_put(words, word, strlen(word) + 1);
    return buffer_check(words);
}

Error *scope_open_cgroup(const Scope *scope, int *fd)
{
    *fd = open(scope->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return error_from_errno(errno, "cannot open %s", scope->cgroup);
    struct statfs system;
    if (fstatfs(*fd, &system) == 0 &&
        (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC))
        return NULL;
    return error_new("%s is not a cgroup; give a folder under /sys/fs/cgroup, as /proc/PID/cgroup "
                     "names it",
                     scope->cgroup);
}
