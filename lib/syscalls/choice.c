#include "syscalls/choice.h"

#include <string.h>

#include "syscalls/forms.h"

static SyscallClass class_named(const char *name)
{
    static const char *const names[] = {[CLASS_FILE] = "file",
                                        [CLASS_NETWORK] = "network",
                                        [CLASS_MEMORY] = "memory",
                                        [CLASS_PROCESS] = "process"};
    for (SyscallClass class = CLASS_FILE; class < COUNT_OF(names); class ++)
        if (strcmp(names[class], name) == 0)
            return class;
    return CLASS_NONE;
}

Error *syscall_choice_add(SyscallChoice *choice, const char *name)
{
    SyscallClass class = class_named(name);
    bool is_known = false;
    for (uint32_t number = 0; number < SYSCALL_LIMIT; number++) {
        const char *own = syscall_name(number);
        if (own && (class ? syscall_form(own).class == class : strcmp(own, name) == 0))
            is_known = choice->is_partial = choice->has[number] = true;
    }
    return is_known ? NULL
                    : error_new("'%s' is no system call; give the kernel's name, such as openat, "
                                "or a class: file, network, memory or process",
                                name);
}
